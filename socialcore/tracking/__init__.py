"""MLflow runs and registered models. Nothing else imports mlflow."""
