package porttest

import (
	"slices"
	"sync"
	"testing"

	"github.com/streambuild/stb/ports/fault"
	"github.com/streambuild/stb/ports/plugin"
)

// sharedCalls tests the calls that every kind of plugin has.
func sharedCalls[T plugin.Instance](t *testing.T, kind plugin.Kind, p plugin.Plugin[T], valid, invalid plugin.Config) {
	t.Run("Identify", func(t *testing.T) {
		identity, err := p.Identify(t.Context())
		must(t, "Identify", err)
		equal(t, "kind", identity.Kind, kind)
		if identity.Name == "" || identity.Summary == "" {
			t.Errorf("the identity %+v lacks a name or a summary", identity)
		}
	})
	t.Run("Describe", func(t *testing.T) {
		schema, err := p.Describe(t.Context())
		must(t, "Describe", err)
		checkSchema(t, schema)
		checkFit(t, schema, valid)
		checkFit(t, schema, invalid)
		again, err := p.Describe(t.Context())
		must(t, "Describe again", err)
		equal(t, "the second schema", again, schema)
	})
	t.Run("Configure refuses a value that cannot work", func(t *testing.T) {
		_, err := p.Configure(t.Context(), invalid)
		wantFault(t, "Configure", err, fault.Invalid)
	})
	t.Run("Configure concurrently and close twice", func(t *testing.T) {
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				instance, err := p.Configure(t.Context(), valid)
				if err != nil {
					t.Errorf("Configure: %v", err)
					return
				}
				equal(t, "Close", instance.Close(), nil)
				equal(t, "the second Close", instance.Close(), nil)
			})
		}
		group.Wait()
	})
}

func configure[T plugin.Instance](t *testing.T, p plugin.Plugin[T], config plugin.Config) T {
	t.Helper()
	instance, err := p.Configure(t.Context(), config)
	must(t, "Configure", err)
	t.Cleanup(func() { equal(t, "Close", instance.Close(), nil) })
	return instance
}

func checkSchema(t *testing.T, schema plugin.Schema) {
	t.Helper()
	taken := map[string]bool{"": true}
	claim := func(name string) {
		if taken[name] {
			t.Errorf("the name %q is empty or used twice", name)
		}
		taken[name] = true
	}
	for _, attribute := range schema.Attributes {
		claim(attribute.Name)
		if attribute.Type < plugin.TypeString || attribute.Type > plugin.TypeQuery {
			t.Errorf("attribute %q has the unknown type %d", attribute.Name, attribute.Type)
		}
		if len(attribute.OneOf) > 0 && attribute.Type != plugin.TypeString {
			t.Errorf("attribute %q has OneOf and is not a string", attribute.Name)
		}
	}
	for _, block := range schema.Blocks {
		claim(block.Name)
		checkSchema(t, block.Schema)
	}
}

// checkFit makes sure that a host could have decoded config against schema.
func checkFit(t *testing.T, schema plugin.Schema, config plugin.Config) {
	t.Helper()
	for _, attribute := range schema.Attributes {
		if attribute.Required && !config.Has(attribute.Name) {
			t.Errorf("the harness leaves out the required attribute %q", attribute.Name)
		}
	}
	for name, value := range config.Values {
		if !slices.ContainsFunc(schema.Attributes, func(a plugin.Attribute) bool { return a.Name == name && a.Type == value.Type() }) {
			t.Errorf("the schema has no attribute %q of type %T", name, value)
		}
	}
	for name, bodies := range config.Blocks {
		i := slices.IndexFunc(schema.Blocks, func(b plugin.Block) bool { return b.Name == name })
		if i < 0 {
			t.Errorf("the schema has no block %q", name)
			continue
		}
		for _, body := range bodies {
			checkFit(t, schema.Blocks[i].Schema, body)
		}
	}
}
