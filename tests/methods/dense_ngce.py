"""NGCE's equations written out with dense N x N matrices. Only the parameters are the fast path's."""

import torch
from torch.nn import functional


def encode(network, x):
    hidden = torch.tanh(x @ network.first + network.first_bias)
    return functional.normalize(hidden @ network.to_latent.weight.T + network.to_latent.bias)  # Eq. 1


def reconstruction(network, z, x, kind):
    output = network.last(torch.tanh(network.from_latent(z)))  # Eq. 2
    if kind == "binary":
        return functional.binary_cross_entropy(output.sigmoid(), x)  # Eq. 6
    return (output.exp() - x * output).mean() if kind == "count" else (output - x).square().mean()


def homophily(looped, labels):
    members, identity = functional.one_hot(labels).float(), torch.eye(len(labels))
    return (looped * (members @ members.T) - identity).sum() / (looped - identity).sum()  # Eq. 4


def propagate(joint, x, settings):
    if settings.normalisation == "length":
        joint = joint / joint.norm(dim=1, keepdim=True)
    else:
        scale = joint.sum(1).clamp_min(1) ** -0.5
        joint = scale[:, None] * joint * scale
    h = x
    for _ in range(settings.order):
        h = (torch.relu(joint @ h) if settings.activation == "relu" else joint @ h) + x  # Eq. 8
    return functional.normalize(h) if settings.unit_length else h


def binarise(joint, level):
    return (joint > joint.min() + level * (joint.max() - joint.min())).float()


def contrast(fused, labels, k, n_neighbours):
    centres = torch.stack([fused.detach()[labels == cluster].mean(0) for cluster in range(k)])
    unit = functional.normalize(fused)
    cosines = unit @ unit.T
    nearest = (cosines.detach() - 9 * torch.eye(len(unit))).topk(n_neighbours).indices
    positive = cosines.gather(1, nearest).exp().sum(1)
    negative = ((unit @ functional.normalize(centres).T).exp() * (labels[:, None] != torch.arange(k))).sum(1)
    return -(positive / (positive + negative)).log().sum() / (len(unit) * (k - 1))  # Eq. 14


def losses(model, inputs, x, adjacencies, mask, before, labels):
    """One epoch's terms, given its pseudo-`labels` and the labels and view weights from `before`."""
    settings, (old_labels, old_weights) = model.settings, before
    terms, embeddings = {"reconstruction": 0, "recovery": 0}, []
    for network, adjacency in zip(model.autoencoders.networks, adjacencies, strict=True):
        z, looped = encode(network, inputs), adjacency + torch.eye(len(x))
        similar = z if settings.similarity == "codes" else functional.normalize(inputs)
        joint = similar @ similar.T + homophily(looped, old_labels) * looped  # Eqs. 3 and 5
        if settings.joint_graph == "adjacency":
            joint = looped
        terms["reconstruction"] += reconstruction(network, z, x, model.target.kind)
        error = (propagate(joint, x * mask, settings) - x).square().sum()  # Eqs. 7 and 9
        terms["recovery"] += error / (len(x) ** 2 if settings.paper_scales else x.numel())
        if settings.joint_graph == "binarised":
            joint = binarise(joint, settings.binarise_at)
        embeddings.append(propagate(joint, z, settings))  # Eq. 11

    def fuse(weights):
        return sum(weight * h for weight, h in zip(weights, embeddings, strict=True)) / sum(weights)  # Eq. 12

    scores = torch.stack(
        [functional.cosine_similarity(h, fuse(old_weights)).mean() for h in embeddings]
    ).detach()
    fused = fuse((scores / scores.max()) ** settings.rho)  # Eq. 13
    repeats = len(adjacencies) if settings.paper_scales else 1
    terms["contrast"] = repeats * contrast(fused, labels, model.n_clusters, settings.neighbours)
    return {name: getattr(settings, f"{name}_weight") * value for name, value in terms.items()}
