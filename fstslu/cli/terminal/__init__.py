"""What people see in a terminal. Only these modules use Rich."""
