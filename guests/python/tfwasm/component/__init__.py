"""The part of the SDK that runs only inside the component. `tfwasm build` starts it at `exports`."""
