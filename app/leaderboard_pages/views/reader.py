"""Finds the snapshot that a request means, and its neighbours, as of one moment."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Annotated, cast

from fastapi import Depends
from sqlalchemy import func, select

from app.catalog import search_models
from app.errors import NotFound
from app.languages import _, isolated
from app.leaderboard import BoardState, Fitted, Names, RefitState, Snapshot, read_snapshot, slice_title
from app.leaderboard.fitting import METHODS, STATE_ID, thinning_rule
from app.leaderboard_pages.views.address import Address, AddressDep, AdminAsks
from app.notices import as_phrase
from app.rating import Method, with_joint_ranges
from app.releases import ReleaseLink, releases_by_snapshot
from app.text import storable
from app.votes import OVERALL, Slice
from app.web import ArenaDep


class Reader:
    """Use as `with reader:`, inside the route.

    A dependency that held the connection would wait for a thread with it, while threads wait for connections.
    """

    def __init__(self, arena: ArenaDep, address: AddressDep, is_admin: AdminAsks) -> None:
        self.config = arena.config.ratings
        self.topics = arena.config.topics.names if arena.config.topics else {}
        self.session = arena.db.read_consistently()
        self.is_admin = is_admin
        self._asked = address

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_error: object) -> None:
        self.session.close()

    @cached_property
    def boards(self) -> dict[tuple[str, Slice], BoardState]:
        states = self.session.scalars(select(BoardState))
        return {
            (each.method, self._public(each.category, each.language, each.source)): each for each in states
        }

    @cached_property
    def address(self) -> Address:
        return self._of_snapshot(self._asked.snapshot) if self._asked.snapshot else self._spelt(self._asked)

    @property
    def state(self) -> BoardState | None:
        return self.boards.get((self.address.method, self.address.of))

    @property
    def latest_id(self) -> int | None:
        return self.state.snapshot_id if self.state else None

    @cached_property
    def names(self) -> Names:
        return Names.read(self.session)

    @cached_property
    def fitted(self) -> Fitted | None:
        snapshot_id = self.address.snapshot or self.latest_id
        return self._read(snapshot_id, details=True) if snapshot_id else None

    @cached_property
    def releases(self) -> dict[int, list[ReleaseLink]]:
        """By snapshot. Only an admin learns of private ones."""
        return releases_by_snapshot(self.session, self.is_admin)

    @cached_property
    def refit_state(self) -> RefitState | None:
        return self.session.get(RefitState, STATE_ID)

    def require_board(self) -> None:
        """A slice that may have votes but no board must not pass for one that has no votes."""
        unfitted = self.state is None and not self.address.snapshot and self.address.of != OVERALL
        if unfitted and self.refit_state and self.refit_state.omitted:
            raise NotFound(
                _(
                    "There is no board for {filters}. Either no votes match, or it is "
                    "not among the {most:,} largest that the setting max_slices allows.",
                    filters=slice_title(self.address.of),
                    most=self.config.max_slices,
                ),
                code="no_board",
            )

    def other(self, method: Method, of: Slice, details: bool = False) -> Fitted | None:
        """The latest snapshot of another board. A past snapshot has no such neighbours."""
        state = None if self.address.snapshot else self.boards.get((method, of))
        if state is None or state.snapshot_id is None:
            return None
        return self._read(state.snapshot_id, details)

    def using(self, method: Method) -> "Reader | None":
        """A reader of the same votes under another method, in the same session, if that fit is still kept."""
        address = self.address.using(method)
        if self.address.snapshot:
            if (twin := self._of_same_refit(method)) is None:
                return None
            address = address.at(twin)
        other = copy(self)
        vars(other).pop("fitted", None)
        other.address = address
        return other

    def same_votes(self, method: Method) -> Fitted | None:
        """The snapshot that `using` would read, without its details."""
        other = self.using(method)
        snapshot_id = other and (other.address.snapshot or other.latest_id)
        return read_snapshot(self.session, snapshot_id, self.names) if snapshot_id else None

    def parts(self) -> list[Slice]:
        """The boards that narrow this one by one category, or by one language."""
        here, offered = self.address.of, self.offered
        narrower = [here._replace(category=name) for name in offered["category"] if not here.category]
        narrower += [here._replace(language=name) for name in offered["language"] if not here.language]
        return [of for of in narrower if (self.address.method, of) in self.boards]

    @cached_property
    def offered(self) -> dict[str, list[str]]:
        """The values that each filter takes on any board."""
        return {
            name: sorted(
                {of[place] for _method, of in self.boards} - {""}, key=lambda text: (text.lower(), text)
            )
            for place, name in enumerate(Slice._fields)
        }

    def place_of(self, name: str) -> int:
        """Where a model is on the board. The refusal is the same for a real name that a trial hides."""
        models = [line.model for line in self.fitted.board.models] if self.fitted else []
        name = _as_spelt_in(models, storable(name))
        if name not in models:
            near = search_models(name, dict.fromkeys(models, ""))[:5] if name.strip() else []
            message = _("There is no model named {name} on this board.", name=repr(name))
            if near:
                # Translators: what stands between the names in "Did you mean {names}?".
                names = _(" or ").join(isolated(repr(each)) for each in near)
                message += " " + _("Did you mean {names}?", names=as_phrase(names))
            raise NotFound(message, code="no_model")
        return models.index(name)

    def _read(self, snapshot_id: int, details: bool) -> Fitted | None:
        """With the rank ranges that were asked for, where it has them. Its settings say which they are."""
        fitted = read_snapshot(self.session, snapshot_id, self.names, details)
        if fitted is None or self.address.ranks == "each" or fitted.leads.joint_ranges is None:
            return fitted
        return replace(fitted, board=with_joint_ranges(fitted.board, fitted.leads.joint_ranges))

    def _of_same_refit(self, method: Method) -> int | None:
        """A refit stores a slice's snapshots one after another, in the order of `METHODS`."""
        fitted = self.fitted
        assert fitted is not None
        snapshot_id = fitted.id + METHODS.index(method) - METHODS.index(fitted.board.method)
        twin = read_snapshot(self.session, snapshot_id, self.names)
        # After a fit that failed, the neighbour is some other snapshot.
        expected = (method, fitted.of, fitted.board.votes.read)
        return twin.id if twin and (twin.board.method, twin.of, twin.board.votes.read) == expected else None

    def _public(self, category: str, language: str, source: str) -> Slice:
        return Slice(category, language, self.names.sources.public(source))

    def _spelt(self, address: Address) -> Address:
        values = (_as_spelt_in(self.offered[name], value) for name, value in address.of._asdict().items())
        return address.within(Slice(*values))

    def _of_snapshot(self, snapshot_id: int) -> Address:
        columns = select(Snapshot.method, Snapshot.category, Snapshot.language, Snapshot.source)
        found = self.session.execute(columns.where(Snapshot.id == snapshot_id)).first()
        if found is not None:
            return Address(
                cast(Method, found.method), self._public(*found[1:]), snapshot_id, self._asked.ranks
            )
        if snapshot_id < (self.session.scalar(select(func.max(Snapshot.id))) or 0):
            gone = _("Snapshot {number} is no longer kept.", number=snapshot_id)
            raise NotFound(f"{gone} {thinning_rule()}", code="thinned")
        raise NotFound(_("There is no snapshot {number}.", number=snapshot_id))


def _as_spelt_in(known: list[str], text: str) -> str:
    """Case and outer spaces are forgiven, where that leaves no doubt."""
    alike = [each for each in known if each.casefold() == text.strip().casefold()]
    return alike[0] if len(alike) == 1 else text


ReaderDep = Annotated[Reader, Depends()]
