package plan

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/core/internal/graph"
)

// TestMain fixes the properties' seed. -rapid.seed=0 picks a fresh one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// reading returns a model that the first input drives.
func reading(name string, inputs ...*graph.Node) *graph.Node {
	model := &graph.Node{Name: name, Kind: graph.Model, Driver: inputs[0]}
	for _, input := range inputs {
		model.Inputs = append(model.Inputs, graph.Edge{From: input})
	}
	return model
}

func TestADriverWaitsForTheSideInputOfItsReader(t *testing.T) {
	source := &graph.Node{}
	driver, side := reading("driver", source), reading("side", source)
	joined := reading("joined", driver, side)
	waves := schedule([]*graph.Node{driver, side, joined})
	if got := []int{waves[side], waves[driver], waves[joined]}; !slices.Equal(got, []int{0, 1, 1}) {
		t.Errorf("side, driver and joined are in the waves %v, want 0, 1, 1", got)
	}
}

func TestWavesFollowSidesAndLeaveADriverOnlyWhenTheyMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nodes := []*graph.Node{{Name: "source"}}
		for i := range rapid.IntRange(1, 12).Draw(t, "models") {
			var inputs []*graph.Node
			for _, back := range rapid.SliceOfNDistinct(rapid.IntRange(0, i), 1, min(3, i+1), rapid.ID).Draw(t, "inputs") {
				inputs = append(inputs, nodes[i-back])
			}
			nodes = append(nodes, reading(fmt.Sprint("m", i), inputs...))
		}
		models := nodes[1:]
		waves := schedule(models)
		for _, model := range models {
			for _, side := range model.Sides() {
				if wave, rebuilt := waves[side]; rebuilt && wave >= waves[model] {
					t.Errorf("%s does not wait for its side input %s", model.Name, side.Name)
				}
			}
			switch wave, rebuilt := waves[model.Driver]; {
			case rebuilt && wave > waves[model]:
				t.Errorf("%s comes before its driver", model.Name)
			case rebuilt && wave < waves[model] && canShareWave(models, waves, model):
				t.Errorf("%s replays from its driver's table, and could have shared its wave", model.Name)
			}
		}
	})
}

// canShareWave reports whether a model could be in its driver's wave, as those
// that are stay so. It cannot if some model would then have to follow itself.
func canShareWave(models []*graph.Node, waves map[*graph.Node]int, candidate *graph.Node) bool {
	notAfter := make(map[*graph.Node][]*graph.Node)
	for _, model := range models {
		for _, edge := range model.Inputs {
			notAfter[edge.From] = append(notAfter[edge.From], model)
		}
		if wave, rebuilt := waves[model.Driver]; model == candidate || rebuilt && wave == waves[model] {
			notAfter[model] = append(notAfter[model], model.Driver)
		}
	}
	for _, model := range models {
		reached := []*graph.Node{model}
		for i := 0; i < len(reached); i++ {
			for _, next := range notAfter[reached[i]] {
				if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
		if slices.ContainsFunc(model.Sides(), func(side *graph.Node) bool { return slices.Contains(reached, side) }) {
			return false
		}
	}
	return true
}
