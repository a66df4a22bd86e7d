"""Fill the folder of compiled code that the tests share, and their servers with them."""

from clusterdeck.compute.engine import config

config.set_up_libraries()  # before numba is imported

from clusterdeck.compute.jobs.precompile import warm  # noqa: E402

for queue in ("fit", "map"):
    warm(queue)
