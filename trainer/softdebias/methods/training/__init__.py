"""What training does about bias. `lever` has the contract, `table` the list and `fit` the run."""
