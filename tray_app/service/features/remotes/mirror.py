"""Puts a batch of a remote's sessions into the ledger, each call once and at the user's prices."""

from tray_app.domain.copies import Copy
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.errors import TrayError
from tray_app.domain.holds import Hold
from tray_app.domain.i18n import _
from tray_app.domain.quotas import Quota
from tray_app.ledger import holds, quotas, remotes
from tray_app.ledger.read import prices as stored_prices
from tray_app.ledger.read import sources
from tray_app.ledger.write import copies, intake, merging, prices
from tray_app.ledger.write.sessions import note_sessions
from tray_app.ledger.write.transaction import Transaction
from tray_app.pricing.pricer import rules_for
from tray_app.service.features.remotes.wire import Batch, WireSession, WireStop
from tray_app.service.ingestion.bookkeeper import Bookkeeper, Pricers
from tray_app.service.ingestion.namesakes import marks_in


class Mirror:
    """Lives for one transaction."""

    def __init__(self, transaction: Transaction, pricers: Pricers, host: str, batch: Batch) -> None:
        self._transaction = transaction
        self._host = host
        self._batch = batch
        self._zone = transaction.zone
        self._bookkeeper = bookkeeper = Bookkeeper(transaction, pricers)
        self._routes = {key: bookkeeper.route_key(route) for key, route in batch.routes.items()}
        self._quotes = {key: prices.quote_key(transaction, q) for key, q in batch.quotes.items()}
        rules = stored_prices.rules(transaction.db)
        self._own_priced = {k for k, route in bookkeeper.routes.items() if rules_for(route, rules)}

    def take(self) -> None:
        transaction, batch = self._transaction, self._batch
        if other := remotes.name_machine(transaction, self._host, batch.ledger):
            raise TrayError(_("That remote is already there as {name}.").format(name=other))
        for fingerprint, sizes in batch.toolsets.items():
            intake.add_toolset(transaction, fingerprint, sizes.encode())
        if batch.quotas is not None:
            self._take_quotas([sent.quota(self._host) for sent in batch.quotas])
        if batch.stops is not None:
            self._take_stops(batch.stops)
        by_home: dict[int, list[WireSession]] = {}
        for path, profile in dict.fromkeys((s.path, s.profile) for s in batch.sessions):
            home = intake.home_key(transaction, path, profile, self._host, batch.ledger)
            by_home[home] = [s for s in batch.sessions if (s.path, s.profile) == (path, profile)]
        same_host = {h.key for h in sources.all_homes(transaction.db) if h.host == self._host}
        for home, sessions in by_home.items():
            facts = [session.facts() for session in sessions]
            keys = note_sessions(transaction, home, facts, overrule=True, gives_way=same_host)
            stored = copies.load_copies(transaction, keys.values())
            for session in sessions:
                key = keys[session.session_id]
                others = [copy for copy in stored.get(key, ()) if copy.home not in same_host]
                self._take_session(key, home, session, others)

    def _take_quotas(self, sent: list[Quota]) -> None:
        stored, kept = quotas.stored_quotas(self._transaction.db), {quota.key for quota in sent}
        gone = [q for q in stored if q.account.endswith(f"@{self._host}") and q.key not in kept]
        quotas.remove_quotas(self._transaction, gone)
        quotas.save_quotas(self._transaction, sent)

    def _take_stops(self, sent: list[WireStop]) -> None:
        transaction = self._transaction
        for stop in holds.stored_stops(transaction.db):
            if stop.host == self._host:
                holds.remove_stop(transaction, stop)
                holds.remove_lifts(transaction, stop.subject)
        for one in sent:
            stop = Hold(session_id=one.session_id, host=self._host, since=one.since)
            holds.save_stop(transaction, stop)
            for session_id in one.resumed:
                holds.save_lift(transaction, stop.subject, session_id)

    def _take_session(self, key: int, home: int, session: WireSession, others: list[Copy]) -> None:
        transaction, entries = self._transaction, self._entries(key, session)
        copy = Copy(key, home, session.started_at, marks_in([entry for entry, _sizes in entries]))
        copies.save_copies(transaction, {key: [*others, copy]})
        merging.expect_repeats(transaction, [key])
        if others:
            remotes.add_what_is_missing(transaction, key, entries)
            copies.unsettle(transaction, [key])
        else:
            remotes.mirror_session(transaction, key, entries)
        remotes.add_unseen_events(transaction, key, [event.event(key) for event in session.events])

    def _entries(self, key: int, session: WireSession) -> list[tuple[Entry, bytes | None]]:
        held = merging.entries_of(self._transaction, key).values()
        priced = {(e.identity, e.route, e.counts): e for e in held if not e.flags & Flag.UNPRICED}
        entries = []
        for sent in session.entries:
            route, quote = self._routes[sent.route], self._quotes.get(sent.quote or 0)
            entry = sent.entry(key, route, quote, self._zone.day_of(sent.at))
            if route in self._own_priced or entry.flags & Flag.UNPRICED:
                # As with this machine's calls, a price once given changes only when asked.
                if before := priced.get((entry.identity, route, entry.counts)):
                    flags = entry.flags & ~Flag.PRICING | before.flags & Flag.PRICING
                    entry = entry._replace(flags=flags, cost=before.cost, quote=before.quote)
                else:
                    entry = self._bookkeeper.repriced(entry)
            entries.append((entry, sent.sizes.encode() if sent.sizes else None))
        return entries
