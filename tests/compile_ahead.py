"""Fill the folder of compiled code that the tests share, and their servers with them."""

from clusterdeck.compute.engine import config, uncompiled

config.set_up_libraries()  # before numba is imported
uncompiled.leave_unused_uncompiled()

from clusterdeck.compute.jobs import precompile  # noqa: E402

precompile.for_fits()
precompile.for_maps()
