from fhecast.api.measuring import measure_script  # noqa: F401
from fhecast.api.predicting import predict_script  # noqa: F401
