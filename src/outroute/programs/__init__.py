"""What outroute knows about each program: one data file each, and a hook where data cannot say it."""
