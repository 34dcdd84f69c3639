"""Each task, on the default models."""

import asyncio
import datetime
import decimal
import enum
import io
import wave
from dataclasses import dataclass
from typing import Annotated

import nearside
import pydantic
import pytest
from nearside import aio, errors

MAIL = "I would like a room for 3 nights from 3 May 2027, with breakfast. Regards, Ada Lovelace"


class Booking(pydantic.BaseModel):
    guest: str = pydantic.Field(description="The guest's full name.", alias="guestName")
    nights: int
    arrival: datetime.date
    phone: str | None = None


class Currency(enum.Enum):
    EUR = "EUR"
    USD = "USD"


@dataclass
class Invoice:
    number: str
    total: Annotated[decimal.Decimal, pydantic.Field(description="The amount to pay.")]
    currency: Currency


def test_a_model_a_dataclass_and_a_schema_are_extracted():
    expected = Booking(guestName="Ada Lovelace", nights=3, arrival=datetime.date(2027, 5, 3))
    assert nearside.extract(MAIL, Booking, privacy="local_required") == expected
    invoice = asyncio.run(aio.extract("Invoice no. A-771. Total: 1.284,50 EUR", Invoice))
    assert invoice == Invoice("A-771", decimal.Decimal("1284.5"), Currency.EUR)
    assert nearside.extract(MAIL, {"type": "object", "properties": {"nights": {"type": "integer"}}}) == {"nights": 3}


def test_evidence_counts_in_pythons_characters_and_a_file_is_read(tmp_path):
    (tmp_path / "mail.html").write_text(f"<p>🦀🦀 {MAIL}</p>", encoding="utf-16")
    found = nearside.extract_with_evidence(tmp_path / "mail.html", Booking)
    assert [found.passage(it) for it in ["/guestName", "/arrival", "/phone"]] == ["Ada Lovelace", "3 May 2027", None]
    assert found.provenance.locality == "on_device"


def test_many_documents_keep_their_order_past_a_bad_one(tmp_path):
    documents = [MAIL, tmp_path / "missing.pdf", MAIL.replace("3 nights", "5 nights")]
    first, missing, last = nearside.extract_many(iter(documents), Booking, jobs=2)
    assert (first.found.value.nights, last.found.value.nights, missing.found) == (3, 5, None)
    assert isinstance(missing.error, errors.DocumentError) and "missing.pdf" in str(missing.error)


def test_a_call_waits_for_the_result_that_it_needs():
    moved = []

    def find_appointment(patient: str) -> dict:
        """Finds a patient's appointment, and gives its id."""
        return {"appointment_id": "A-9071", "day": "Monday"}

    def move_appointment(appointment_id: str, day: str) -> str:
        """Moves an appointment to another day."""
        moved.append((appointment_id, day))
        return "Moved."

    prompt = "Look up Ada Lovelace's appointment, and then move it to Friday."
    stream = nearside.stream_chat(prompt, tools=[find_appointment, move_appointment], temperature=0)
    assert "".join(stream) == stream.answer.text
    assert moved == [("A-9071", "Friday")]


def test_what_is_spoken_is_transcribed(tmp_path):
    speech = nearside.generate_speech("How are you doing today?")
    with wave.open(io.BytesIO(speech.data)) as sound:
        assert 0.5 < sound.getnframes() / sound.getframerate() < 4
    (tmp_path / "said.wav").write_bytes(speech.data)
    (tmp_path / "base.toml").write_text("[providers.local-transcribe]\nkind = 'local-transcribe'\nmodel = 'openai/whisper-base'")
    engine = nearside.Engine(tmp_path / "base.toml")
    for recording in [speech.data, tmp_path / "said.wav", str(tmp_path / "said.wav")]:
        transcript = engine.transcribe(recording, language="en")
        assert "are you doing today" in transcript.text
    assert nearside.subtitles(transcript, "vtt").startswith("WEBVTT\n\n00:00:00.")
    with pytest.raises(errors.DocumentError, match="none.wav"):
        engine.transcribe(tmp_path / "none.wav")


def test_search_finds_the_note():
    notes, query = ["The boiler is serviced in May.", "Buy oat milk."], "When is the heating checked?"
    vector = nearside.embed_query(query)
    near, far = (sum(a * b for a, b in zip(vector, it.vector, strict=True)) for it in nearside.embed(notes).embeddings)
    assert near > far + 0.05
    assert [it.index for it in nearside.rerank("When is the boiler serviced?", notes, top_n=1).ranking] == [0]
    assert len(nearside.embed("One text, and not its letters.").embeddings) == 1
    with pytest.raises(errors.InputTooLongError):
        nearside.embed(["word " * 100], max_chars=100)
