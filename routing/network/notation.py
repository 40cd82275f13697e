"""Read a cost from text, such as `7.5` or `gamma(mean=5, sd=2)`. Nothing is ever evaluated."""

import ast
import inspect
from typing import Any

from routing.errors import InputError, suggestion
from routing.network.distributions import CONSTRUCTORS, Cost, Distribution


def parse_cost(text: str) -> Cost:
    """Return the number or distribution that the text spells."""
    try:
        return float(text)
    except ValueError:
        pass
    try:
        cost = _value(ast.parse(text.strip().lower(), mode="eval").body)
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        cost = None
    if not isinstance(cost, Distribution):
        raise InputError(f"{text!r:.80} is neither a number nor a distribution")
    return cost


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return tuple(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            outcomes = dict(zip(map(_value, keys), map(_value, values), strict=True))
            if len(outcomes) < len(keys):
                raise InputError("a cost is listed twice")
            return outcomes
        case ast.Call(func=ast.Name(id=name), args=positional, keywords=keywords):
            return _construct(name, positional, keywords)
    raise SyntaxError


def _construct(name: str, positional: list[ast.expr], keywords: list[ast.keyword]) -> Distribution:
    if name not in CONSTRUCTORS:
        hint = suggestion(name, CONSTRUCTORS) or f" Known: {', '.join(CONSTRUCTORS)}."
        raise InputError(f"{name!r:.60} is not a distribution.{hint}")
    constructor: Any = CONSTRUCTORS[name]
    try:
        named = {str(keyword.arg): _value(keyword.value) for keyword in keywords}
        if len(named) < len(keywords):
            raise InputError(f"{name} is given a parameter twice")
        return constructor(*map(_value, positional), **named)
    except TypeError:
        parameters = ", ".join(inspect.signature(constructor).parameters)
        raise InputError(f"{name} takes ({parameters})") from None
