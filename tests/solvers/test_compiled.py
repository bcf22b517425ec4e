from ssl_classic.solvers.compiled import compiled


def test_a_function_is_compiled_even_with_nowhere_to_cache_it():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # no file, so Numba finds no folder for it
    double = compiled()(namespace["double"])
    assert double(21) == 42
    assert double.signatures
