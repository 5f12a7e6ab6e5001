"""Who may use the pages."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """Each may do all that the one before may."""

    RADIOGRAPHER = "radiographer"
    PHYSICIST = "physicist"
    ADMINISTRATOR = "administrator"


@dataclass(frozen=True)
class Account:
    id: int
    name: str
    role: Role
    disabled: bool

    def may(self, role: Role) -> bool:
        order = list(Role)
        return order.index(self.role) >= order.index(role)
