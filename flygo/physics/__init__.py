"""The MuJoCo model, flight control, grasp and optics. Imports no neural simulation and no game."""
