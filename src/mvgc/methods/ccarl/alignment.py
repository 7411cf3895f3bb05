"""Eqs. 2-6: each view's transport to the anchors, which is the target that the encoders learn from."""

import torch
from torch import Tensor, nn

from mvgc.errors import require, require_between, require_choice, require_counts
from mvgc.graph.operators import Adjacency
from mvgc.ops import transport_pot
from mvgc.ops.transport import Problem, Transport, independent_plan, solve_matrix_free

POT_SOLVERS = {
    "pot_entropic": transport_pot.solve_entropic,
    "pot_conditional_gradient": transport_pot.solve_conditional_gradient,
}


class Alignment(nn.Module):
    """Keeps each view's plan between epochs. The anchors move slowly, so one warm step keeps it solved."""

    marginal: Tensor
    assignments: Tensor
    potentials: Tensor

    def __init__(
        self, alpha: float, epsilon: float, solver: str, steps: int, sinkhorn_steps: int, balance_terms: bool
    ) -> None:
        super().__init__()
        require_between(0, 1, alpha=alpha)
        require_between(1e-4, 1e4, epsilon=epsilon)
        require_choice("solver", solver, ["matrix_free", *POT_SOLVERS])
        require_counts(1, transport_steps=steps, sinkhorn_steps=sinkhorn_steps)
        require(alpha < 1 or solver != "pot_entropic", "solver=pot_entropic needs alpha below 1.")
        self.alpha, self.epsilon, self.solver, self.balance_terms = alpha, epsilon, solver, balance_terms
        self.steps, self.sinkhorn_steps = steps, sinkhorn_steps

    def start(self, n_views: int, n_nodes: int, marginal: Tensor) -> None:
        assignment, potential = independent_plan(n_nodes, marginal)
        self.register_buffer("marginal", marginal)
        self.register_buffer("assignments", assignment.repeat(n_views, 1, 1))
        self.register_buffer("potentials", potential.repeat(n_views, 1))

    @torch.no_grad()
    def forward(self, views: list[Adjacency], similarity: Tensor, temperature: float) -> Tensor:
        """The assignments Q (V, N, M), given the nodes' `similarity` to the anchors (V, N, M)."""
        for v, view in enumerate(views):
            problem = self.problem(view, similarity[v], temperature)
            if self.solver in POT_SOLVERS:
                self.assignments[v] = POT_SOLVERS[self.solver](
                    problem, transport_pot.dense_structure(problem)
                )
            else:
                last = Transport(self.assignments[v], self.potentials[v])
                plan = solve_matrix_free(problem, last, self.steps, self.sinkhorn_steps)
                self.assignments[v], self.potentials[v] = plan
        return self.assignments

    def problem(self, view: Adjacency, similarity: Tensor, temperature: float) -> Problem:
        transfer = (similarity.T / temperature).softmax(0)  # Eq. 7
        anchor_graph = transfer @ transfer.T
        if not self.balance_terms:
            return Problem(-similarity, view.product, anchor_graph, self.marginal, self.alpha, self.epsilon)
        # Scaled so, the structure term's gradient is a mean over neighbours, on the scale of a cosine.
        scale = anchor_graph.diagonal().clamp_min(1e-12).rsqrt()
        return Problem(
            -similarity,
            lambda h: view.normalised(h) * (len(similarity) / 4),
            anchor_graph * scale * scale[:, None],
            self.marginal,
            self.alpha,
            self.epsilon,
        )
