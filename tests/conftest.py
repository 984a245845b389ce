import os

from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.lab.fixtures", "tests.support"]

# Property tests are seeded, so that a run can be repeated. OUTROUTE_EXAMPLES=5000 makes a long one.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("OUTROUTE_EXAMPLES", "100")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
