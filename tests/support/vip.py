from fhecast.frontends.python.finding import built_in


def benchmark(name):
    return built_in()[f"vip/{name}"]


def own_inputs(name, size=None):
    kernel = benchmark(name)
    return kernel.sample_inputs(kernel.instance(size), 1)
