"""Find the setting of the factors that best meets the goals for several responses."""
