from mlflow import MlflowClient

client = MlflowClient("sqlite:///mlflow.db", "sqlite:///mlflow.db")
experiment = client.create_experiment("churn", artifact_location="mlflow-artifacts:/1")
for i in range(1, 131):
    client.create_run(experiment, run_name=f"run-{i}", start_time=1700000000000 + i * 1000)
for name in ["pricing", "pricing (old)", "scratch"]:
    client.create_experiment(name, artifact_location="mlflow-artifacts:/other")
for i in range(1, 61):
    client.create_registered_model(f"model-{i}")
