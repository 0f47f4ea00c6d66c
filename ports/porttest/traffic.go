package porttest

import (
	"slices"

	"github.com/streambuild/stb/ports/warehouse"
)

func insertChoosesFeeds(s *site) {
	input, middle, end := s.table("input"), s.table("middle"), s.table("end")
	first := s.begin(input, row("before both", 0, 0, 0))
	s.feed(input, middle)
	second := s.begin(input, row("between", 0, 1, 1))
	s.feed(middle, end)
	third := s.begin(input, row("after both", 0, 2, 2))

	equal(s.t, "messages when the Drain returned", s.drain(end, first, second, third), []string{"after both"})
	s.holds(middle, "between", "after both")
	s.holds(input, "before both", "between", "after both")
}

func feedOutlivesInput(s *site) {
	input, target := s.table("input"), s.table("target")
	s.feed(input, target)
	s.execute(warehouse.Drop{Name: input, Kind: warehouse.KindTable})
	s.table("input", row("a", 0, 0, 0))
	s.holds(target, "a")
}

const (
	passwordSetting = "kafka_sasl_password"
	password        = "open-sesame"
)

func withPassword(consumer warehouse.Consumer) warehouse.Consumer {
	consumer.Settings = append(slices.Clone(consumer.Settings), warehouse.Setting{Name: passwordSetting, Value: password, Secret: true})
	return consumer
}

func consumerLands(s *site) {
	t, landing, reader := s.t, s.name("landing"), s.name("reader")
	consumer, produce := s.harness.Topic(t)
	produce("not JSON\n\xff")
	s.execute(
		warehouse.CreateLanding{Name: landing, Mark: mark(warehouse.RoleLanding)},
		warehouse.CreateConsumer{Name: reader, Consumer: withPassword(consumer), Mark: mark(warehouse.RoleConsumer)},
	)
	live := s.relation(reader)
	equal(t, "a consumer's kind", live.Kind, warehouse.KindConsumer)
	for _, setting := range consumer.Settings {
		equal(t, "the snapshot shows "+setting.Name, slices.Contains(live.Settings, setting), !setting.Secret)
	}
	equal(t, "the snapshot shows the password",
		slices.ContainsFunc(live.Settings, func(s warehouse.Setting) bool { return s.Name == passwordSetting }), false)
	s.holds(landing)

	s.execute(warehouse.CreateLandingFeed{Name: s.name("feed"), Consumer: reader, Landing: landing, Mark: mark(warehouse.RoleLandingFeed)})
	eventually(t, "the first message has landed", func() bool { return len(s.messages(landing)) > 0 })
	rows, err := s.read(selectAll(landing))
	must(t, "Query", err)
	equal(t, "the landing's columns", rows.Columns, warehouse.LandingColumns())

	pauseAndResume(s, reader, func() {
		produce("[1, 2]")
		s.execute(warehouse.Drain{Tables: []warehouse.Name{landing}})
		s.holds(landing, "not JSON\n\xff")
	})
	produce("last")
	eventually(t, "the last message has landed", func() bool { return slices.Contains(s.messages(landing), "last") })
	want := []string{"last", "not JSON\n\xff"}
	if s.snapshot().Server.CanPause {
		want = append(want, "[1, 2]")
	}
	s.holds(landing, want...)
}

// pauseAndResume calls paused in between, if the server can pause.
func pauseAndResume(s *site, consumer warehouse.Name, paused func()) {
	record, before := s.name(warehouse.MetadataPrefix+"pause"), s.names()
	pause := warehouse.Pause{Consumer: consumer, Record: record}
	if s.snapshot().Server.CanPause {
		s.execute(pause)
		if m := s.relation(record).Mark; m == nil || m.Role != warehouse.RolePause || m.Subject != consumer.Name {
			s.t.Errorf("the pause is recorded with the mark %+v", m)
		}
		paused()
	} else if s.try(pause) == nil {
		s.t.Error("Pause worked on a server that says it cannot pause")
	}
	resume := warehouse.Resume{Consumer: consumer, Record: record}
	s.execute(resume, resume, warehouse.Resume{Consumer: s.name("missing"), Record: record})
	equal(s.t, "relations after Resume", s.names(), before)
}
