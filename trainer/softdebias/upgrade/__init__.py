"""Migrations of what earlier releases stored. No other package knows an earlier format.

Each works on plain JSON values or on paths, and leaves data of today's version as it is.

Release  Config  run.json  results.json and study.json  What is special
0.1.0    1       1         1                            `thorough` meant decorrelation and a refit.
0.2.0    2       2         1                            It kept that meaning for 0.1.0's runs.
0.3.0    2       3         1                            Labels such as NA were always left out.
0.4.0    3       4         2                            `Word2Vec` files have version 2.
"""
