"""Stores each call's evidence, with the paths of its usage block kept once for all calls."""

from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from tray_app.hermes.answers.evidence import Evidence
from tray_app.ledger.write import intake
from tray_app.ledger.write.transaction import Transaction


class _Kept(msgspec.Struct, array_like=True, gc=False):
    evidence: Evidence
    """Without its block."""
    shape: int
    values: list[bool | int | float | str]


_decoder = msgspec.json.Decoder(_Kept)


class KeptAnswers:
    """Lives for one transaction."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._shape_keys: dict[tuple[str, ...], int] = {}
        self._shapes: dict[int, list[str]] = {}

    def save(self, evidence_by_entry: Mapping[int, Evidence]) -> None:
        rows = [
            (key, self._packed(evidence))
            for key, evidence in evidence_by_entry.items()
            if evidence.is_worth_keeping
        ]
        intake.save_answers(self._transaction, rows)

    def load(self, first_entry: int, most: int) -> dict[int, Evidence]:
        rows = intake.answers_from(self._transaction, first_entry, most)
        return {key: self._unpacked(row) for key, row in rows.items()}

    def _packed(self, evidence: Evidence) -> bytes:
        paths = tuple(evidence.block)
        if paths not in self._shape_keys:
            text = msgspec.json.encode(paths)
            self._shape_keys[paths] = intake.answer_shape_key(self._transaction, text)
        kept = _Kept(
            evidence=replace(evidence, block={}),
            shape=self._shape_keys[paths],
            values=list(evidence.block.values()),
        )
        return msgspec.json.encode(kept)

    def _unpacked(self, row: bytes) -> Evidence:
        kept = _decoder.decode(row)
        if kept.shape not in self._shapes:
            text = intake.answer_shape(self._transaction, kept.shape)
            self._shapes[kept.shape] = msgspec.json.decode(text)
        block = dict(zip(self._shapes[kept.shape], kept.values, strict=True))
        return replace(kept.evidence, block=block)
