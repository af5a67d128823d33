"""report.html: one file, with its figures inside, that works offline."""

import base64
from collections.abc import Iterable, Mapping

import jinja2
import tomli_w

from softdebias.evaluation.metrics import row_of
from softdebias.reporting.study_views import study_findings, study_tables
from softdebias.reporting.summary import score_keys
from softdebias.reporting.tables import details_table, run_tables
from softdebias.reporting.verdict import featured_variants, verdict
from softdebias.results import Results, Study

_CAPTIONS = {
    "bias-against-quality": "Bias against quality",
    "metrics-against-lambda": "Each metric against lambda",
    "neutral-words": "The most biased neutral words, before and after",
    "variance-spectrum": "The variance spectrum of the pairs",
    "cumulative-removal": "Removing the first k components",
    "single-component-ablation": "Removing one component alone",
}


def run_html(results: Results, figures: Mapping[str, bytes]) -> str:
    return _template(results, figures, score_keys(results.variants)).render(
        title=f"softdebias {results.command}",
        subject=", ".join(results.inputs),
        verdict=verdict(results),
        tables=run_tables(results),
        details=details_table(results),
        moved=[variant for variant in featured_variants(results) if variant.moved_most],
        coverages={"": results.coverage},
    )


def study_html(study: Study, figures: Mapping[str, bytes]) -> str:
    return _template(study, figures, study.embeddings[0].cumulative[0].scores).render(
        title="softdebias analyze",
        subject=", ".join(f"{each.source} ({each.sha256[:12]})" for each in study.embeddings),
        verdict=study_findings(study),
        tables=study_tables(study),
        coverages={embedding.name: embedding.coverage for embedding in study.embeddings},
    )


def _template(
    record: Results | Study, figures: Mapping[str, bytes], keys: Iterable[str]
) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("softdebias.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    images = {_CAPTIONS[name]: base64.b64encode(image).decode() for name, image in figures.items()}
    shared = {"record": record, "images": images, "config": tomli_w.dumps(record.config)}
    metrics = dict.fromkeys(row_of(key)[0] for key in keys)
    return environment.get_template("report.html.jinja", globals=shared | {"metrics": metrics})
