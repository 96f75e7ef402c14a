"""The editor: a change of face for each trait, and its file, editor.npz."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from socialcore.common.arrays import Floats
from socialcore.common.errors import SocialcoreError
from socialcore.common.files import atomic
from socialcore.faces.frame import FRAME
from socialcore.faces.warp import SIDE
from socialcore.models.vocabulary import DERIVED, OPPOSITES, mix_of
from socialcore.models.wording import notice
from socialcore.studies.traits import counterparts

FORMAT_VERSION = 2
STILL = ("age", "sex", "smile")
"""What every edit holds still, unless it is the trait or is freed."""
PARTNERS = {"trustworthy": "dominant", "dominant": "trustworthy"}
"""The two basic dimensions of impressions. An edit of one also holds the other."""
_ROLES = {name: name for name in [*STILL, *PARTNERS]} | {"happy": "smile", "smiling": "smile"}
_ROLES |= dict.fromkeys(["gender", "masculine", "feminine"], "sex")
# Ridge penalties on holding. A direction that is nearly a held one keeps a part of it, since the
# rest is mostly noise. Partners that were held fully would both change the face's width.
_SLACK = 0.15
_PARTNERS_SLACK = 0.6
_ENTANGLED = 0.7  # a correlation past which two directions share half their variance
_MIN_FREEDOM = 0.02  # the least variance that a combination of the traits may have
# Raters also go by hair, teeth and clothes, which no edit changes.
_GAIN_OF_A_SLOPE = 0.5
_LEVELS = 127
_PLAIN_ARRAYS = ("correlations", "mean_shape", "shapes", "gains", "usual")
_STEREOTYPES = "An edit changes what raters would say of a face, and follows their stereotypes."


@dataclass(frozen=True)
class Editor:
    """For each trait, the change of face that has a strength of 1."""

    study: dict[str, Any]
    """The study's name, licence and so on, as a model records them."""
    notice: str
    traits: list[str]
    roles: dict[str, str]
    """The traits that an edit can hold still, each with its name in STILL or PARTNERS."""
    correlations: Floats
    """(traits, traits) between the directions."""
    mean_shape: Floats
    """(68, 2) in pixels of the frame."""
    shapes: Floats
    """(traits, 68, 2) landmark movements."""
    appearances: Floats
    """(traits, side, side, 4) changes in log RGB and log texture, on the mean shape's skin."""
    gains: Floats
    """(traits,) about how many standard deviations of its score each direction gives."""
    usual: Floats
    """(2, n) the mean and SD of the faces' `Skin.coordinates`. Empty in a file of format 1."""
    sex_free: "Editor | None" = None
    """If the directions have sex held already, the same editor without that."""
    entangled: Sequence[str] = ()
    """Those of `roles` that are so nearly a moved trait that they must move with it."""

    @property
    def built_in(self) -> list[str]:
        """What the directions hold still already."""
        return ["sex"] if self.sex_free else []

    def check_apart(self, traits: Sequence[str]) -> None:
        """Refuse traits whose directions are too alike for each to move without the others."""
        rows = [self.traits.index(trait) for trait in traits if trait in self.traits]
        if rows and np.linalg.eigvalsh(self.correlations[np.ix_(rows, rows)])[0] < _MIN_FREEDOM:
            raise SocialcoreError(
                f"{', '.join(traits)} go together too closely to be moved apart. Name fewer traits."
            )

    def select(
        self, moved: Sequence[str], held: Sequence[str] = (), free: Sequence[str] = ()
    ) -> "Editor":
        """Return directions for `moved` and `held`, of which each keeps the others still.

        Each also keeps the result's `roles` still.
        """
        freed = self._freed(free)
        if self.sex_free and "sex" in freed:
            return self.sex_free.select(moved, held, free)
        traits = [*moved, *held]
        roles = [self.roles.get(OPPOSITES.get(trait, trait), "") for trait in traits]
        wanted = {*STILL, *map(PARTNERS.get, roles[: len(moved)])} - freed - set(roles)
        still = {trait: role for trait, role in self.roles.items() if role in wanted}
        mixes = self._of_unit_strength(np.array([self._mix(trait) for trait in [*traits, *still]]))
        together = mixes @ self.correlations @ mixes.T
        apart = []
        for row, role in enumerate(roles):
            is_partner = [other == PARTNERS.get(role) for other in [*roles, *still.values()]]
            slack = np.where(is_partner, _PARTNERS_SLACK, _SLACK)
            slack[row] = 0
            apart.append(np.linalg.inv(together + np.diag(slack))[row])
        weights = self._of_unit_strength(np.array(apart) @ mixes)
        closest = np.abs(together[: len(moved), len(traits) :]).max(axis=0)
        mixes = mixes[: len(traits)]
        gains = np.abs(mixes) @ self.gains / np.abs(mixes).sum(axis=1)
        skins = np.tensordot(weights, self.appearances, axes=1).astype(np.float32)
        return replace(
            self,
            traits=traits,
            roles=still,
            entangled=list(compress(still, closest > _ENTANGLED)),
            correlations=weights @ self.correlations @ weights.T,
            shapes=np.tensordot(weights, self.shapes, axes=1),
            appearances=np.stack([cv2.resize(skin, (SIDE, SIDE)) for skin in skins]),
            gains=gains * np.diag(weights @ self.correlations @ mixes.T),
        )

    def without_skin(self) -> "Editor":
        """Return the editor that changes shape alone."""
        return replace(self, appearances=np.zeros_like(self.appearances))

    def _freed(self, names: Sequence[str]) -> set[str]:
        roles = roles_of(names) | self.roles
        if unknown := [name for name in names if name not in roles]:
            known = ", ".join([*STILL, *PARTNERS])
            raise SocialcoreError(
                f"`free` names {unknown[0]!r}, but no edit holds that unchanged. Choose from "
                f"{known}."
            )
        return {roles[name] for name in names}

    def _mix(self, trait: str) -> Floats:
        """Return a trait's weight on each direction. A derived trait has several."""
        if trait not in self.traits and trait in OPPOSITES:
            return -self._mix(OPPOSITES[trait])
        parts = mix_of(trait) if trait not in self.traits and trait in DERIVED else {trait: 1}
        if not set(parts) <= set(self.traits):
            raise SocialcoreError(
                f"The editor has no trait {trait!r}. It has {', '.join(self.traits)}."
            )
        return np.array([parts.get(name, 0) for name in self.traits], float)

    def _of_unit_strength(self, weights: Floats) -> Floats:
        squares = np.diag(weights @ self.correlations @ weights.T).clip(1e-9)
        return np.asarray(weights / np.sqrt(squares)[:, None])


def roles_of(traits: Sequence[str], like: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return those of the traits that an edit can hold still, each with its role."""
    names = {trait: (like or {}).get(trait, trait) for trait in traits}
    found = counterparts(list(names.values()), list(_ROLES), {})
    return {trait: _ROLES[found[name]] for trait, name in names.items() if name in found}


def new_editor(
    study: Mapping[str, Any],
    traits: list[str],
    correlations: Floats,
    mean_shape: Floats,
    shapes: Floats,
    appearances: Floats,
    coordinates: Floats,
) -> Editor:
    """Return an editor whose edits stay within the range of these (faces, n) `coordinates`."""
    text = notice(study, traits, _STEREOTYPES)
    usual = np.stack([coordinates.mean(axis=0), coordinates.std(axis=0)])
    gains = np.full(len(traits), _GAIN_OF_A_SLOPE)
    return Editor(
        dict(study),
        text,
        traits,
        roles_of(traits),
        correlations,
        mean_shape,
        shapes,
        appearances,
        gains,
        usual,
    )


def editor_beside(model_file: Path) -> Path:
    """Return where a saved model's editor lies: m-editor.npz for m.npz.

    It is made from the photos' pixels, so it stays out of the file that people share to score with.
    """
    return model_file.with_name(f"{model_file.name.removesuffix('.npz')}-editor.npz")


def write_editor(path: Path, editor: Editor) -> None:
    """Write an editor file, with the appearances rounded to 8 bits."""
    about = {name: getattr(editor, name) for name in ("study", "notice", "traits", "roles")}
    arrays = _arrays(editor, "") | (_arrays(editor.sex_free, "free_") if editor.sex_free else {})
    with atomic(path) as scratch:
        described = json.dumps(about | {"frame": FRAME})
        np.savez_compressed(scratch, format_version=FORMAT_VERSION, about=described, **arrays)


def _arrays(editor: Editor, prefix: str) -> dict[str, Any]:
    steps = np.abs(editor.appearances).max(axis=(1, 2), keepdims=True).clip(1e-9) / _LEVELS
    arrays = {name: getattr(editor, name).astype(np.float32) for name in _PLAIN_ARRAYS}
    arrays["appearances"] = (editor.appearances / steps).round().astype(np.int8)
    arrays["appearance_steps"] = steps.astype(np.float32)
    return {prefix + name: array for name, array in arrays.items()}


def read_editor(path: Path) -> Editor:
    """Read an editor file of any released format."""
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as stored:
            if (version := int(stored["format_version"])) > FORMAT_VERSION:
                raise SocialcoreError(
                    f"{path} has format version {version}, which is newer than this socialcore. "
                    "Upgrade socialcore."
                )
            arrays = dict(stored)
        about = json.loads(str(arrays["about"]))
        if about.pop("frame") != FRAME:
            raise SocialcoreError(
                f"{path} aligns faces to a frame that this version of socialcore does not have. "
                "Upgrade socialcore."
            )
        if version == 1:
            about["roles"] = roles_of(about["traits"])
            arrays["gains"] = np.full(len(about["traits"]), _GAIN_OF_A_SLOPE)
            arrays["usual"] = np.empty((2, 0))

        def editor(prefix: str) -> Editor:
            skins = arrays[f"{prefix}appearances"] * arrays[f"{prefix}appearance_steps"]
            plain: Any = {name: arrays[prefix + name] for name in _PLAIN_ARRAYS}
            return Editor(**about, **plain, appearances=skins)

        return replace(editor(""), sex_free=editor("free_") if "free_shapes" in arrays else None)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError) as error:
        raise SocialcoreError(
            f"{path} is not a whole editor file. The workflow writes one as "
            "<results>/<study>/editor.npz, and `Fitted.save` beside the model."
        ) from error
