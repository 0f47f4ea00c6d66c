package plan

import (
	"maps"

	"github.com/streambuild/stb/core/internal/graph"
)

// schedule gives each rebuilt model the wave in which it starts to get rows.
//
// A model must wait for the wave after its rebuilt side inputs. It gets the
// replay for free through its feed if it is in the same wave as its driver, so
// drivers are held back to make that so. That fails only where a side input
// itself descends from the driver; the model then replays from the driver's table.
func schedule(models []*graph.Node) map[*graph.Node]int {
	waves := make(map[*graph.Node]int, len(models))
	for _, model := range models {
		waves[model] = 0
	}
	joined := make(map[*graph.Node]bool) // the models that share their driver's wave
	settle(models, waves, joined)

	hopeless := make(map[*graph.Node]bool)
	for progress := true; progress; {
		progress = false
		for _, model := range models {
			if wave, rebuilt := waves[model.Driver]; !rebuilt || wave == waves[model] || hopeless[model] {
				continue
			}
			trial := maps.Clone(waves)
			joined[model] = true
			if settle(models, trial, joined) {
				waves, progress = trial, true
			} else {
				joined[model], hopeless[model] = false, true
			}
		}
	}
	return waves
}

// settle raises waves until every constraint holds, and reports whether that is possible.
func settle(models []*graph.Node, waves map[*graph.Node]int, joined map[*graph.Node]bool) bool {
	ceiling := 0 // only a side input adds a wave
	for _, model := range models {
		if len(model.Inputs) > 1 {
			ceiling++
		}
	}
	for moved := true; moved; {
		moved = false
		raise := func(model *graph.Node, wave int) {
			if wave > waves[model] {
				waves[model], moved = wave, true
			}
		}
		for _, model := range models {
			for _, edge := range model.Inputs {
				if wave, rebuilt := waves[edge.From]; rebuilt && edge.From == model.Driver {
					raise(model, wave)
				} else if rebuilt {
					raise(model, wave+1)
				}
			}
			if joined[model] {
				raise(model.Driver, waves[model])
			}
			if waves[model] > ceiling {
				return false
			}
		}
	}
	return true
}
