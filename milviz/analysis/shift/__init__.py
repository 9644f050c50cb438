"""Making a shift between training and test bags, and testing for one."""
