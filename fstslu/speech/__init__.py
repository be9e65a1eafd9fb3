"""From a WAV file to a word lattice, through PocketSphinx and its bundled English model."""

import io
import threading
import wave
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from fstslu._io.files import FilePath, name_of, read_bytes, temporary_folder
from fstslu.corpus.recognised import read_lattices
from fstslu.errors import FstsluError, InputError
from fstslu.lattice import WordLattice

_RATE, _HIGHEST_RATE = 16_000, 192_000
_LONGEST_SECONDS = 60
_CONVERT = "convert it with: ffmpeg -i IN -ar 16000 -ac 1 OUT.wav"
_SILENCE = "VERSION=1.0\nN=2 L=1\nI=0\nI=1\nJ=0 S=0 E=1 W=!NULL\n"
# The decoder takes long to load, so all calls share one.
_IN_USE = threading.Lock()


def recognise(path: FilePath) -> WordLattice:
    """The lattice of one English utterance, with word times. Its id is the file's name without `.wav`."""
    with temporary_folder() as folder:
        slf = Path(folder, "heard.slf")
        slf.write_text(transcribe(path)[1], encoding="utf-8")
        return read_lattices(slf)[0].named(Path(path).stem)


def transcribe(path: FilePath) -> tuple[str, str]:
    """PocketSphinx's own first guess, and its lattice as the text of an SLF file."""
    samples = _samples(path)
    with _IN_USE, temporary_folder() as folder:
        decoder, slf = _decoder(), Path(folder, "heard.slf")
        if not samples.any():
            return "", _SILENCE
        # Otherwise the noise estimate of one recording carries over to the next.
        decoder.reinit_feat()
        decoder.start_utt()
        decoder.process_raw(samples.tobytes(), full_utt=True)
        decoder.end_utt()
        # Only this call gives the links their posteriors, which hold the language model's scores.
        decoder.get_prob()
        guess, lattice = decoder.hyp(), decoder.get_lattice()
        if guess is None or lattice is None:
            return "", _SILENCE
        lattice.write_htk(str(slf))
        return guess.hypstr, slf.read_text(encoding="utf-8")


@cache
def _decoder() -> Any:
    try:
        import pocketsphinx
    except ImportError:
        raise FstsluError("recognising speech needs PocketSphinx: pip install 'fstslu[speech]'") from None
    return pocketsphinx.Decoder(samprate=_RATE, loglevel="FATAL")


def _samples(path: FilePath) -> np.ndarray:
    """The sound as one channel of 16-bit samples, at the model's rate."""
    name = name_of(path)
    try:
        with wave.open(io.BytesIO(read_bytes(path))) as sound:
            channels, width, rate, count = sound.getparams()[:4]
            frames = sound.readframes(count)
    except (wave.Error, EOFError, RuntimeError) as error:
        cause = str(error) or "it is empty or truncated"
        raise InputError(name, f"not a PCM WAV file ({cause}); {_CONVERT}") from None
    if width != 2:
        raise InputError(name, f"the samples have {8 * width} bits, not 16; {_CONVERT}")
    if not _RATE <= rate <= _HIGHEST_RATE:
        cause = f"the sample rate is {rate:,} Hz; record at {_RATE:,} Hz or more, up to {_HIGHEST_RATE:,}"
        raise InputError(name, cause)
    # A program that writes to a pipe cannot know the length, so the header's is not trusted.
    count = len(frames) // (width * channels)
    if count > _LONGEST_SECONDS * rate:
        cause = f"the recording lasts {count / rate:,.1f} s; cut it into utterances of at most"
        raise InputError(name, f"{cause} {_LONGEST_SECONDS} s")
    samples = np.frombuffer(frames, np.int16, count * channels).reshape(count, channels).mean(1)
    if rate != _RATE and count:
        from scipy.signal import resample_poly

        samples = resample_poly(samples, _RATE, rate)
    return samples.round().clip(-(1 << 15), (1 << 15) - 1).astype(np.int16)
