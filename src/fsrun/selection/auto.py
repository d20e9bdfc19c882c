from fsrun.selection.strategies import forward_selection as auto  # noqa
