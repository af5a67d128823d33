"""Debiasing during training. Each technique is called a lever.

`lever` defines their interface, `table` lists them, and `fit` runs a training with them.
"""
