package e2e

import (
	"syscall"
	"testing"
)

func TestSignalInReplayCleansUp(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"SIGINT": syscall.SIGINT, "SIGTERM": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := kafkaScene(t)
			run := s.holdInReplay()

			run.signal(signal)
			s.requireAccount(run.wait(), 130, "part-filled")
			s.requirePartFilled()
			s.requireConverges()
		})
	}
}

func TestSignalInPauseResumesTheSource(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal  syscall.Signal
		prepare func(scene)
		state   string
	}{
		"SIGINT while taking down": {syscall.SIGINT, func(scene) {}, "stalled"},
		"SIGTERM at the boundary":  {syscall.SIGTERM, scene.dropNapping, "part-filled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := kafkaScene(t)
			c.prepare(s)
			run, release := s.holdInPause()

			run.signal(c.signal)
			s.requireAccount(run.wait(), 130, c.state)
			release()
			s.requireTidy()
			s.requireConverges()
		})
	}
}

func TestSecondSignalDoesNotWaitForTheCleanUp(t *testing.T) {
	t.Parallel()
	s := tableScene(newProject(t))
	link := s.interpose()
	run := s.holdInReplay()

	link.deaf.Store(true)
	// Two signals of one kind may be delivered as one.
	run.signal(syscall.SIGINT)
	run.signal(syscall.SIGTERM)
	s.requireSays(run.wait(), 130, "stb unlock")
	link.cut()
	link.deaf.Store(false)

	s.unlock(run)
	s.requirePartFilled()
	s.requireConverges()
}
