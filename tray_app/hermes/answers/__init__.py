"""The one place that reads providers' answers. A change here corrects the stored calls."""
