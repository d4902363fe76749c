"""What a model looks at: activation maps, altered pictures, and simpler classifiers."""

import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnx
from sklearn import discriminant_analysis, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier

from zfd.core.arrays import Array
from zfd.identity.gallery import Gallery
from zfd.identity.model import network_file
from zfd.identity.running import Model
from zfd.models.backbones import RECIPES
from zfd.models.heads import head_of, pooling_matrix

COMPONENTS = 12
REGIONS = {"head": (0.75, 1.1), "body": (0.25, 0.75), "tail and fins": (-0.1, 0.25)}
"""Along the fish, from the tip of its tail at 0 to its nose at 1."""


def activation_maps(folder: Path, model: Model, pictures: Array, columns: Array) -> Array:
    """Return how much each place in each picture adds to the score of the fish in its column."""
    head = head_of(onnx.load(network_file(folder, model.version.number), load_external_data=False))
    (maps,) = model.network.run(pictures, "maps")
    count, height, width, channels = maps.shape
    pooling = pooling_matrix((height, width), RECIPES[model.card.backbone].grid)
    weights = (head.weights * head.scale[:, None]).T[columns].reshape(count, channels, -1)
    places = maps.reshape(count, -1, channels) - (head.mean.reshape(channels, -1) @ (pooling > 0)).T
    return np.einsum("npc,nck,kp->np", places, weights, pooling).reshape(count, height, width)


def in_grey(picture: Array) -> Array:
    """Take the colour out."""
    return cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def _outline(picture: Array) -> Array:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    apart = cv2.absdiff(grey, np.full_like(grey, np.median(grey)))
    mask = cv2.threshold(apart, 0, 1, cv2.THRESH_OTSU)[1]
    return mask if mask.any() else np.ones_like(mask)


def blurred(region: str) -> Callable[[Array], Array]:
    """Return what blurs one of REGIONS of a level fish, whose thicker end is taken for its head."""

    def blur(picture: Array) -> Array:
        thickness = _outline(picture).sum(axis=0)
        filled = np.flatnonzero(thickness)
        along = (np.arange(len(thickness)) - filled[0]) / max(np.ptp(filled), 1)
        along = along if np.average(along, weights=thickness) > 0.5 else 1 - along
        inside = (along >= REGIONS[region][0]) & (along < REGIONS[region][1])
        soft = cv2.GaussianBlur(picture, (0, 0), max(thickness.max() / 5, 1))
        return np.where(inside[:, None], soft, picture)

    return blur


def as_ellipse(picture: Array) -> Array:
    """Keep only the fish's length and height, as a dark ellipse on the plain ground."""
    rows, columns = np.nonzero(_outline(picture))
    plain = np.full_like(picture, np.median(picture))
    box = (columns.mean(), rows.mean()), (4 * columns.std(), 4 * rows.std()), 0
    return cv2.ellipse(plain, box, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)


def altered(gallery: Gallery, change: Callable[[Array], Array]) -> Gallery:
    """Return a gallery with every picture changed."""
    return gallery._replace(pictures=np.array([change(picture) for picture in gallery.pictures]))


def simple_classifiers(training: Gallery, tested: Gallery) -> dict[str, float]:
    """Return the accuracy of scikit-learn's classifiers on the pixels' principal components."""
    pixels, later = (
        g.pictures.reshape(len(g.fish), -1).astype(np.float32) for g in (training, tested)
    )
    pca = PCA(min(COMPONENTS, len(pixels) - 1), whiten=True, random_state=0).fit(pixels)
    known, unknown = pca.transform(pixels), pca.transform(later)
    classifiers = {
        "nearest neighbours": neighbors.KNeighborsClassifier(min(3, len(pixels))),
        "linear SVM": svm.SVC(kernel="linear"),
        "RBF SVM": svm.SVC(),
        "logistic regression": linear_model.LogisticRegression(),
        "linear discriminant": discriminant_analysis.LinearDiscriminantAnalysis("lsqr", 0.1),
        "naive Bayes": naive_bayes.GaussianNB(),
        "decision tree": tree.DecisionTreeClassifier(random_state=0),
        "random forest": ensemble.RandomForestClassifier(random_state=0),
        "AdaBoost": ensemble.AdaBoostClassifier(random_state=0),
        "multilayer perceptron": MLPClassifier(max_iter=500, random_state=0),
    }
    with warnings.catch_warnings(action="ignore"):  # of convergence, on so few photos
        return {
            name: float(classifier.fit(known, training.fish).score(unknown, tested.fish))
            for name, classifier in classifiers.items()
        }
