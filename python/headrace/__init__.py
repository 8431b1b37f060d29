"""Fast data loading and augmentation for machine learning."""
