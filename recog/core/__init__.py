"""The contract that every member keeps, and the values that members exchange."""
