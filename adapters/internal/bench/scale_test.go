package bench

import "testing"

// command is a contender that runs stb on a project of so many small models.
func command(b *testing.B, name string, models int) contender {
	s := newSite(b, smallModels(models))
	s.adopt(1_000, "")
	return contender{run: func() { s.stb(name) }}
}

func BenchmarkScale(b *testing.B) {
	seconds := race(command(b, "validate", 10_000), command(b, "validate", 1_000), command(b, "plan", 1_000), command(b, "plan", 100))
	report("validate, 10,000 models", "1,000 models", "s", seconds[0], seconds[1], 12)
	report("plan, 1,000 models", "100 models", "s", seconds[2], seconds[3], 12)
}
