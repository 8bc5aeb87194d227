"""The bodies of requests and responses, as /openapi.json gives them."""

import datetime
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from factspan import dates
from factspan.data.questions import MAX_QUESTION, Question, checked
from factspan.text import one_line

Text = Annotated[str, Field(max_length=MAX_QUESTION), BeforeValidator(checked)]
Day = Annotated[datetime.date, BeforeValidator(dates.clock, json_schema_input_type=str | int | None)]


class Asked(BaseModel):
    """Other keys are passed over, so that a row of a question file can be posted as it is."""

    question: Text
    as_of: Day = Field(default_factory=lambda: dates.clock(None), description="Today by default.")
    sentence: bool = Field(True, description="False is quicker, and gives the short answer only.")

    @model_validator(mode="before")
    @classmethod
    def _no_misnamed_date(cls, body: Any) -> Any:
        """Passed over, it would give today's answer to a question about another day."""
        if isinstance(body, dict) and "as_of" not in body:
            for key in body:
                if get_close_matches(key[:20].lower(), ["as_of", "as_of_date", "date"], cutoff=0.8):
                    raise ValueError(f'"{key[:20]}" is not a field; name the date "as_of".')
        return body

    def as_question(self) -> Question:
        return Question(self.question, self.as_of)


class LifetimeAsked(BaseModel, extra="forbid"):
    question: Text
    answer: Annotated[str, AfterValidator(lambda text: one_line(text[:200]))] | None = None
    after: float = Field(365, ge=0, allow_inf_nan=False, description="The horizon of p_changed, in days.")


class Evidence(BaseModel):
    id: str
    title: str
    snapshot: str
    date: str
    text: str


class Candidate(BaseModel):
    answer: str
    source: str
    date: str
    confidence: float
    adjusted: float


class Verdict(BaseModel):
    answer: str | None
    confidence: float
    abstained: bool
    reason: str | None
    evidence: Evidence | None


class Answer(Verdict):
    question: str
    as_of: str
    calibrated: bool
    sentence: str | None
    retrieved: bool
    p_changed: float
    candidates: list[Candidate]


class Decay(BaseModel):
    age: int = Field(description="Days between the evidence and the time asked about.")
    points: list[tuple[float, float]] = Field(description="Pairs of such days and the confidence then.")


class Explained(Answer):
    route: str = Field(description="Why the index was searched, or was not.")
    target: str | None = Field(description="The date that the question itself names.")
    decay: Decay | None


class Period(Verdict):
    start: str
    end: str | None


class Lifetime(BaseModel):
    question: str
    median_days: float
    p_never: float
    p_changed: float


class Snapshot(BaseModel):
    name: str
    date: datetime.date
    documents: int
    passages: int
    new_passages: int
    bytes: int


class Health(BaseModel):
    status: str
    today: datetime.date
    waiting: int


class Problem(BaseModel):
    detail: str
    field: str | None = None
