"""Multi-instance learning that can be looked at: MIKI, MIGraph and miGraph."""

import lazy_loader

__version__ = "0.1.0"

# Each name is imported on first use, so that the command line starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "_utils.errors": ["InputError"],
        "data.bags": ["Bags"],
        "io": ["read_bags", "write_bags"],
        "encoders.documents": ["read_documents"],
        "encoders.images": ["read_images"],
        "encoders.slides": ["read_slides"],
        "models.miki": ["MIKI"],
        "models.density_ratio": ["ULSIF"],
        "models.graphs": ["MIGraph", "miGraph", "graph_kernel", "clique_kernel"],
        "models.graphs.affinity": ["affinity_matrix"],
        "models.graphs.epsilon": ["epsilon_graph"],
        "analysis.shift.detection": ["shift_test"],
        "analysis.cross_validation": ["cross_validate"],
        "analysis.sites": ["leave_one_site_out"],
        "export.api": ["fit_run"],
        "export.saving": ["load_run"],
    },
)
