"""Have a kernel compiled into its callers."""

from routing.compiled import Function


def inlined(compiled: Function) -> Function:
    """Mark a kernel that runs at every step. Goes above the decorator that compiles it.

    A call copies seven words for each array in its arguments, which for a tuple of arrays
    costs several times as much as an automaton's whole step.
    """
    if hasattr(compiled, "targetoptions"):  # It is a plain function under NUMBA_DISABLE_JIT.
        compiled.targetoptions["forceinline"] = True
    return compiled
