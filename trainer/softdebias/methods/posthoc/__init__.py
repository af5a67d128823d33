"""Methods that debias finished vectors. `edit` defines their result, and `table` lists them."""
