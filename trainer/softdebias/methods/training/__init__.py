"""What training does about bias. `lever` has the contract, and `table` the list."""
