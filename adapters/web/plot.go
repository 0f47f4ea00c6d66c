package web

import (
	"fmt"
	"time"

	"github.com/streambuild/stb/core"
)

// plot is a chart of one figure over time, in a box of plotWidth by plotHeight.
type plot struct {
	Title string
	// Empty, if set, says why there is nothing to draw.
	Empty         string
	Top, From, To string // the labels of the axes
	Bars          []bar
	Line          string
}

type bar struct {
	X, Y, Height int
	Label        string
}

const (
	plotWidth  = 480
	plotHeight = 100
	clock      = "15:04"
)

func throughputPlot(source *core.SourceStatus, now time.Time) plot {
	minutes := int(plotWindow / time.Minute)
	first := now.Truncate(time.Minute).Add(time.Minute - plotWindow)
	p := plot{Title: "Rows a minute", From: first.UTC().Format(clock), To: now.UTC().Format(clock) + " UTC"}
	var top int64
	for _, minute := range source.Arrivals {
		top = max(top, minute.Rows)
	}
	if p.Top = brief(top); top == 0 {
		p.Empty = "No row has arrived in the last hour."
	}
	for _, minute := range source.Arrivals {
		if slot := int(minute.Start.Sub(first) / time.Minute); 0 <= slot && slot < minutes {
			height := max(1, int(plotHeight*minute.Rows/top))
			p.Bars = append(p.Bars, bar{slot * plotWidth / minutes, plotHeight - height, height, minute.Start.Format(clock) + ": " + count(minute.Rows, "row")})
		}
	}
	return p
}

func lagPlot(samples []lagSample) plot {
	p := plot{Title: "Lag, in messages"}
	switch len(samples) {
	case 0:
		p.Empty = "This source reports no lag."
		return p
	case 1:
		p.Empty = "The plot begins with the next measurement."
		return p
	}
	first, last := samples[0].At, samples[len(samples)-1].At
	top := int64(1)
	for _, s := range samples {
		top = max(top, s.Lag)
	}
	p.Top, p.From, p.To = brief(top), first.UTC().Format(time.TimeOnly), last.UTC().Format(time.TimeOnly)+" UTC"
	for _, s := range samples {
		p.Line += fmt.Sprintf("%d,%d ", plotWidth*s.At.Sub(first)/max(1, last.Sub(first)), plotHeight-plotHeight*s.Lag/top)
	}
	return p
}
