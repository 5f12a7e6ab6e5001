"""How the node learns its site's protocols."""

from pydantic import Field

from mriqc_daemon.config.fields import Section


class Learning(Section):
    enabled: bool = Field(
        True, description="If false, nothing is collected or trained; live baselines still judge."
    )
    patients: int = Field(
        40, ge=28, le=400, description="How many distinct patients a protocol needs for a baseline."
    )
    disk_budget_mb: int = Field(8192, gt=0, description="The most that all references may take.")
    reference_days: float = Field(730, gt=0, description="How long a reference is kept at most.")
    effort: float = Field(
        1, gt=0, le=100, description="Multiplies the training steps of TFC and ICOCC."
    )
    niceness: int = Field(
        19, ge=0, le=19, description="How far training yields to other work; 19 is the most."
    )
