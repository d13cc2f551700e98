"""From the launcher's options to each worker's environment variables."""

import os
import re
import socket
from collections.abc import Sequence

from paddle_ref.backends.emulated import EmulatedBackend
from paddle_ref.core.errors import InvalidArgument
from paddle_ref.dispatch.devices import BACKENDS, current_place, load_plugins

FIRST_PORT = 6070  # Paddle's. An endpoint is only a name here: MPI makes its own connections.


def hosts(ips: str | None) -> list[str]:
    if ips is None:
        return ["127.0.0.1"]
    names = _entries("--ips", ips, r"\w[\w.-]*", "host names or IPv4 addresses")
    try:
        with socket.socket() as probe:
            probe.bind((names[0], 0))  # only possible with an address of this host
    except (OSError, UnicodeError):
        raise InvalidArgument(
            f"--ips must start with this host, which {names[0]} is not. Run the launcher once, "
            "on the first host: it starts the workers of the others over ssh."
        ) from None
    return names


def workers(
    hosts: Sequence[str], kind: str | None, ids: str | None, per_host: int | None
) -> list[dict[str, str]]:
    """The variables of each worker, in the order of their ranks."""
    load_plugins()
    kind = kind or _default_kind()
    physical = None
    if ids is not None:
        physical = _entries("The list of cards", ids, r"0|[1-9][0-9]{0,8}", "ids, such as 0,1")
    cards = _selection(kind, physical)
    per_host = per_host or len(physical or cards.get(kind, [0]))
    endpoints = [f"{host}:{FIRST_PORT + i}" for host in hosts for i in range(per_host)]
    return [
        _identity(rank, per_host, endpoints) | _card_variables(kind, cards, rank, per_host)
        for rank in range(len(endpoints))
    ]


def _emulated() -> dict[str, EmulatedBackend]:
    return {name: each for name, each in BACKENDS.items() if isinstance(each, EmulatedBackend)}


def _default_kind() -> str:
    """Real Paddle is built for one kind of card. We have several, so the environment must say."""
    if os.environ.get("PADDLE_REF_DEVICE", "").strip():
        return current_place().device
    hinted = [k for k, b in _emulated().items() if b.visible_variable in os.environ and b.cards()]
    return hinted[0] if len(hinted) == 1 else "cpu"


def _selection(kind: str, physical: list[str] | None) -> dict[str, list[int]]:
    """Logical ids. Workers that start on the CPU get them for each kind that a script may set."""
    if kind != "cpu":
        return {kind: _logical_ids(kind, physical)}
    cards, errors = {}, []
    for each in _emulated():
        try:
            cards[each] = _logical_ids(each, physical)
        except InvalidArgument as error:
            errors.append(error)
    if physical and not cards:
        raise errors[0]
    return cards


def _logical_ids(kind: str, physical: list[str] | None) -> list[int]:
    visible = [str(card.physical_id) for card in BACKENDS[kind].cards()]
    hidden = [card for card in physical or [] if card not in visible]
    if hidden or not visible:
        variable = getattr(BACKENDS[kind], "visible_variable", "")
        cause = f" ({variable})" if variable in os.environ else ""
        raise InvalidArgument(
            f"There is no {' '.join([kind, 'card', *hidden[:1]])}. "
            f"The physical ids of the visible ones{cause}: {', '.join(visible) or 'none'}."
        )
    return [visible.index(card) for card in physical or visible]


def _identity(rank: int, per_host: int, endpoints: list[str]) -> dict[str, str]:
    variables = {
        "PADDLE_TRAINER_ID": rank,
        "PADDLE_GLOBAL_RANK": rank,
        "PADDLE_TRAINERS_NUM": len(endpoints),
        "PADDLE_GLOBAL_SIZE": len(endpoints),
        "PADDLE_RANK_IN_NODE": rank % per_host,
        "PADDLE_LOCAL_RANK": rank % per_host,
        "PADDLE_LOCAL_SIZE": per_host,
        "PADDLE_NNODES": len(endpoints) // per_host,
        "PADDLE_MASTER": endpoints[0],
        "PADDLE_CURRENT_ENDPOINT": endpoints[rank],
        "PADDLE_TRAINER_ENDPOINTS": ",".join(endpoints),
    }
    return {name: str(value) for name, value in variables.items()}


def _card_variables(
    kind: str, cards: dict[str, list[int]], rank: int, per_host: int
) -> dict[str, str]:
    variables = {"PADDLE_REF_DEVICE": "cpu"}
    for each, ids in cards.items():
        own = ids if per_host == 1 else [ids[rank % per_host % len(ids)]]
        if backend := _emulated().get(each):
            variables[backend.selected_variable] = ",".join(map(str, own))
        if each == kind:
            variables["PADDLE_REF_DEVICE"] = f"{kind}:{own[0]}"
    return variables


def _entries(what: str, text: str, pattern: str, expected: str) -> list[str]:
    entries = [entry.strip() for entry in text.split(",") if entry.strip()]
    is_valid = all(re.fullmatch(pattern, entry, re.ASCII) for entry in entries)
    if not entries or not is_valid or len(set(entries)) < len(entries):
        raise InvalidArgument(
            f"{what} is {text!r}, but must be different {expected}, separated by commas."
        )
    return entries
