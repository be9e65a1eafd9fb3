import subprocess
import sys
import wave

import numpy as np
import pytest
from scipy.signal import resample_poly

import fstslu
from fstslu import speech

SENTENCE = "i need a double room in london for two nights"


def write_wav(path, frames, channels=1, width=2, rate=16_000):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((channels, width, rate, 0, "NONE", ""))
        sound.writeframes(frames)
    return path


def best_text(lattice):
    return lattice.spell(lattice.strings(1)[0].labels)[0]


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    path = tmp_path_factory.mktemp("speech") / "request.wav"
    subprocess.run(["flite", "-voice", "slt", "-t", SENTENCE, "-o", path], check=True)
    return path


def test_a_spoken_sentence_is_parsed_with_times(spoken):
    lattice = speech.recognise(spoken)
    parse = fstslu.load().parse(lattice)
    assert lattice.id == "request" and len(lattice.strings()) > 1
    assert parse.intent == "book_hotel"
    assert [(it.name, it.text) for it in parse.concepts] == [
        ("room_type", "double"),
        ("city", "london"),
        ("nights", "two"),
    ]
    times = [time for it in parse.concepts for time in (it.start_time, it.end_time)]
    assert times == sorted(times) and 0 < times[0] < times[-1] < 4


def test_stereo_at_another_rate_is_heard_and_leaves_no_trace(spoken, tmp_path):
    before = speech.transcribe(spoken)
    with wave.open(str(spoken)) as sound:
        samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
    stereo = resample_poly(samples / 2, 44_100, 16_000).astype(np.int16).repeat(2)
    lattice = speech.recognise(write_wav(tmp_path / "stereo.wav", stereo.tobytes(), 2, rate=44_100))
    assert "double room in london" in best_text(lattice)
    assert speech.transcribe(spoken) == before


@pytest.mark.parametrize("frames", [b"", bytes(32_000), b"\1\2" * 50], ids=["empty", "silent", "a click"])
def test_no_speech_gives_an_empty_parse(frames, tmp_path):
    parse = fstslu.load().parse(speech.recognise(write_wav(tmp_path / "quiet.wav", frames)))
    assert (parse.text, parse.concepts) == ("", ())


@pytest.mark.parametrize(
    ("size", "form", "cause"),
    [
        (100, {"rate": 8_000}, "8,000 Hz"),
        (100, {"width": 1}, "8 bits, not 16"),
        (61 * 32_000, {}, "lasts 61.0 s"),
    ],
)
def test_an_unsuitable_wav_is_refused(size, form, cause, tmp_path):
    with pytest.raises(fstslu.FstsluError, match=f"bad.wav: .*{cause}"):
        speech.recognise(write_wav(tmp_path / "bad.wav", bytes(size), **form))


@pytest.mark.parametrize("content", [b"", b"RIFF", b"ID3 and then some MP3 frames"])
def test_another_kind_of_file_is_refused(content, tmp_path):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(fstslu.FstsluError, match="not a PCM WAV file"):
        speech.recognise(tmp_path / "bad.wav")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(fstslu.FstsluError, match=r"absent\.wav"):
        speech.recognise(tmp_path / "absent.wav")


def test_the_missing_extra_is_named(spoken, monkeypatch):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    speech._decoder.cache_clear()
    with pytest.raises(fstslu.FstsluError, match=r"fstslu\[speech\]"):
        speech.recognise(spoken)
