package web

import (
	"net/http"
	"strconv"

	"github.com/streambuild/stb/core"
)

const defaultRuns = 100

func listRuns(c *call) (reply, error) {
	limit := defaultRuns
	if text := c.URL.Query().Get("limit"); text != "" {
		var err error
		if limit, err = strconv.Atoi(text); err != nil || limit < 1 || limit > core.RecentRuns {
			return reply{}, refusal{http.StatusBadRequest, "limit must be a number from 1 to " + strconv.Itoa(core.RecentRuns)}
		}
	}
	runs, err := c.control.Runs(c.Context(), limit)
	return reply{page: "runs", title: "Runs", data: runs, refresh: statusRefresh}, err
}

// runPage is a run's record, and if this server began it, its progress.
type runPage struct {
	*core.Run
	Progress *progress `json:"progress,omitempty"`
}

func showRun(c *call) (reply, error) {
	var page runPage
	id := c.PathValue("id")
	// The progress is read first, so that a job which has ended has its final record.
	if j := c.jobs.find(id); j != nil {
		page.Progress = j.snapshot()
	}
	var err error
	if page.Run, err = c.control.Run(c.Context(), id); err != nil && page.Progress == nil {
		return reply{}, err
	} else if err != nil { // it is not recorded yet, or the store is down
		page.Run = &core.Run{RunSummary: core.RunSummary{ID: id, Status: page.Progress.status()}}
	}
	answer := reply{page: "run", title: "Run " + id, data: page}
	if page.Status == core.RunRunning || page.Progress != nil && page.Progress.Running {
		answer.refresh = 1
	}
	return answer, nil
}

func (p *progress) status() core.RunStatus {
	switch {
	case p.Running:
		return core.RunRunning
	case p.Error != "":
		return core.RunFailed
	default:
		return core.RunSucceeded
	}
}

func cancelRun(c *call) (reply, error) {
	id := c.PathValue("id")
	j := c.jobs.find(id)
	if j == nil {
		return reply{}, refusal{http.StatusNotFound, "this server is not running " + id + "; a run is stopped where it was begun"}
	}
	j.cancel()
	return reply{redirect: "/runs/" + id}, nil
}
