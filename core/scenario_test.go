package core_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/streambuild/stb/core"
	"github.com/streambuild/stb/schema"
)

// scenario is a project, an apply of it, and the conditions that the apply meets.
type scenario struct {
	Sources  []sourceSpec
	Models   []modelSpec // each after its inputs
	CanPause bool
	// Built is true if the whole project has been applied before.
	Built   bool
	Request core.Request
	// Traffic seeds the writers, and Busy is how often in ten calls they act.
	Traffic uint64
	Busy    int
}

type sourceSpec struct {
	Name    string
	Managed bool
	Mode    schema.ReplayMode
}

// modelSpec names its inputs as a project does: "source.s0" or "model.m1".
type modelSpec struct {
	Name   string
	Driver string
	Sides  []string
}

// seededMinutes is how much history each source has at the start.
const seededMinutes = 3

var sourceKinds = []sourceSpec{
	{Managed: true, Mode: schema.ReplayOffsets},
	{Mode: schema.ReplayOffsets},
	{Mode: schema.ReplayCursor},
	{Managed: true, Mode: schema.ReplayTimestamp},
	{Managed: true, Mode: schema.ReplayLandedAt},
	{Mode: schema.ReplayTimestamp},
}

var scenarios = rapid.Custom(func(t *rapid.T) scenario {
	sc := scenario{
		CanPause: rapid.Bool().Draw(t, "can pause"), Built: rapid.IntRange(0, 3).Draw(t, "built") < 3,
		Traffic: rapid.Uint64().Draw(t, "traffic"), Busy: rapid.SampledFrom([]int{5, 9, 2}).Draw(t, "busy"),
		Request: core.Request{Parallelism: rapid.SampledFrom([]int{1, 4}).Draw(t, "parallelism")},
	}
	var inputs []string
	for i, source := range rapid.SliceOfN(rapid.SampledFrom(sourceKinds), 1, 3).Draw(t, "sources") {
		source.Name = fmt.Sprint("s", i)
		sc.Sources, inputs = append(sc.Sources, source), append(inputs, "source."+source.Name)
	}
	for i := range rapid.SampledFrom([]int{4, 3, 5, 6, 2, 1}).Draw(t, "models") {
		m := drawModel(t, fmt.Sprint("m", i), inputs)
		// Draws favour the front, so that chains are common.
		sc.Models, inputs = append(sc.Models, m), slices.Insert(inputs, i%2, "model."+m.Name)
	}
	if !sc.Built {
		return sc
	}
	for _, input := range rapid.SliceOfN(rapid.SampledFrom(inputs), 0, 3).Draw(t, "selectors") {
		sc.Request.Select = append(sc.Request.Select, bare(input))
	}
	if len(sc.Request.Select) > 0 && rapid.Bool().Draw(t, "bounded") {
		sc.Request.StartTime = minute(rapid.IntRange(0, seededMinutes).Draw(t, "start"))
	}
	return sc
})

func drawModel(t *rapid.T, name string, inputs []string) modelSpec {
	picked := rapid.SliceOfNDistinct(rapid.SampledFrom(inputs), 1, min(3, len(inputs)), rapid.ID).Draw(t, "inputs of "+name)
	return modelSpec{Name: name, Driver: picked[0], Sides: picked[1:]}
}

func bare(input string) string {
	_, name, _ := strings.Cut(input, ".")
	return name
}

func (source sourceSpec) table() string {
	if source.Managed {
		return "raw__" + source.Name
	}
	return source.Name
}

// driver returns the name of a model's driver, or "" for a source.
func (sc scenario) driver(name string) string {
	if i := slices.IndexFunc(sc.Models, func(m modelSpec) bool { return m.Name == name }); i >= 0 {
		return bare(sc.Models[i].Driver)
	}
	return ""
}

// origin returns the source at the head of a chain of drivers.
func (sc scenario) origin(name string) sourceSpec {
	for sc.driver(name) != "" {
		name = sc.driver(name)
	}
	return sc.Sources[slices.IndexFunc(sc.Sources, func(s sourceSpec) bool { return s.Name == name })]
}

func (sc scenario) table(name string) string {
	if sc.driver(name) != "" {
		return "tbl__" + name
	}
	return sc.origin(name).table()
}

// declare writes the project, and creates its topics and adopted tables.
func (sc scenario) declare(s *site) {
	var sources, models []string
	for _, source := range sc.Sources {
		if source.Managed {
			s.CreateTopic(source.Name, partitions)
			sources = append(sources, kafka(source.Name, source.Name, fmt.Sprintf("replay { mode = %q }", source.Mode)))
		} else {
			sources = append(sources, s.adopt(source.Name, source.Mode))
		}
	}
	for _, m := range sc.Models {
		models = append(models, model(m.Name, from(m.Driver, m.Sides...)))
	}
	s.write("sources", sources...)
	s.pipeline("all", models...)
}
