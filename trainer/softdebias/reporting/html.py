"""report.html: one file, with its figures inside, that works offline."""

import base64
from collections.abc import Mapping
from typing import Any

import jinja2
import tomli_w

from softdebias.reporting.study_views import study_findings, study_tables
from softdebias.reporting.tables import run_tables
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
    return _render(
        title=f"softdebias {results.command}",
        subject=", ".join(results.inputs),
        verdict=verdict(results),
        tables=run_tables(results)[::-1],
        figures=figures,
        moved=[variant for variant in featured_variants(results) if variant.moved_most],
        coverages={"": results.coverage},
        warnings=results.warnings,
        corpus=results.corpus,
        config=tomli_w.dumps(results.config),
        versions=results.versions,
    )


def study_html(study: Study, figures: Mapping[str, bytes]) -> str:
    return _render(
        title="softdebias analyze",
        subject=", ".join(
            f"{embedding.source} ({embedding.sha256[:12]})" for embedding in study.embeddings
        ),
        verdict=study_findings(study),
        tables=study_tables(study),
        figures=figures,
        moved=[],
        coverages={embedding.name: embedding.coverage for embedding in study.embeddings},
        warnings=study.warnings,
        corpus=None,
        config=tomli_w.dumps(study.config),
        versions=study.versions,
    )


def _render(figures: Mapping[str, bytes], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("softdebias.reporting", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    images = {_CAPTIONS[name]: base64.b64encode(image).decode() for name, image in figures.items()}
    return environment.get_template("report.html.jinja").render(images=images, **values)
