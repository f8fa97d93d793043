"""Works out the jobs of a run, and writes nothing until the plan is stored."""
