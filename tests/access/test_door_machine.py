"""The state machine, against a model that knows only what has earned a release."""

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from msgspec.structs import replace

from veingate.access import door as machine
from veingate.access.door import DoorSettings, Switches
from veingate.errors import VeingateError

SETTINGS = DoorSettings()


class Walk(RuleBasedStateMachine):
    @initialize(
        switches=st.builds(Switches, st.booleans(), st.booleans(), st.booleans()),
        lockdown=st.booleans(),
        forced_alarm=st.booleans(),
    )
    def start(self, switches, lockdown, forced_alarm):
        self.settings = DoorSettings(forced_open_alarm=forced_alarm)
        self.now, self.switches, self.lockdown, self.scheduled = 0.0, switches, lockdown, False
        self.tampered = switches.tamper_open
        self.entry = self.exit = self.hold = -1.0
        self.door = machine.start(switches, 0.0, lockdown=lockdown, tampered=False)

    def step(self, happening):
        self.door = machine.step(self.door, happening, self.now, self.settings)

    def refused(self, happening):
        with pytest.raises(VeingateError):
            self.step(happening)

    @rule(seconds=st.sampled_from([0.02, 0.4, 1.1, 2.9, 31.0]))
    def wait(self, seconds):
        self.now += seconds
        self.step(self.switches)

    @rule(name=st.sampled_from(Switches.__struct_fields__))
    def flip(self, name):
        was_energised = self.door.energised
        on = not getattr(self.switches, name)
        self.switches = replace(self.switches, **{name: on})
        self.step(self.switches)
        self.tampered |= self.switches.tamper_open
        if name == "exit_pressed" and on:
            self.exit = self.now + self.settings.unlock_seconds
        if name == "door_open" and on:
            relock = self.now + self.settings.relock_after_open_seconds
            self.entry, self.exit = min(self.entry, relock), min(self.exit, relock)
            assert not (was_energised and self.door.forced)

    @rule(seconds=st.sampled_from([None, 0.5, 20.0]))
    def unlock(self, seconds):
        if self.lockdown:
            return self.refused(machine.Unlock(seconds))
        self.entry = max(self.entry, self.now + (seconds or self.settings.unlock_seconds))
        return self.step(machine.Unlock(seconds))

    @rule(seconds=st.sampled_from([5.0, float("inf")]))
    def hold_open(self, seconds):
        if self.lockdown:
            return self.refused(machine.Hold(seconds))
        self.hold = self.now + seconds
        return self.step(machine.Hold(seconds))

    @rule(lockdown=st.booleans())
    def set_mode(self, lockdown):
        self.lockdown, self.entry, self.hold = lockdown, -1.0, -1.0
        self.step(machine.Lockdown() if lockdown else machine.Normal())

    @rule(scheduled=st.booleans(), fault=st.booleans())
    def conditions(self, scheduled, fault):
        self.scheduled = scheduled
        self.step(machine.Conditions(scheduled, fault))
        assert ("fault" in self.door.alarms) == (fault or self.door.exit_stuck)

    @rule()
    def duress(self):
        self.step(machine.Sound("duress"))
        assert "duress" in self.door.alarms

    @rule()
    def recall_tamper(self):
        self.tampered = True
        self.step(machine.Tamper())

    @rule()
    def clear(self):
        if self.switches.tamper_open:
            return self.refused(machine.ClearAlarms())
        self.tampered = False
        return self.step(machine.ClearAlarms())

    @invariant()
    def the_relay_is_on_exactly_when_earned(self):
        entry = max(self.entry, self.hold) > self.now or (self.scheduled and not self.lockdown)
        assert self.door.energised == (entry or self.exit > self.now)

    @invariant()
    def alarms_have_a_cause(self):
        assert ("tamper" in self.door.alarms) == self.tampered
        assert self.switches.door_open or "held-open" not in self.door.alarms
        assert self.settings.forced_open_alarm or "forced-open" not in self.door.alarms


TestWalk = Walk.TestCase
TestWalk.settings = settings(
    settings.get_profile("seeded"), max_examples=60, stateful_step_count=40
)


def play(*script):
    door = machine.start(Switches(), 0.0, lockdown=False, tampered=False)
    for now, happening in script:
        door = machine.step(door, happening, now, SETTINGS)
    return door


OPEN, SHUT = Switches(door_open=True), Switches()


def test_a_forced_door_sounds_for_a_while_even_if_shut_at_once():
    assert play((5, OPEN), (6, SHUT), (20, SHUT)).alarms == {"forced-open"}
    assert not play((5, OPEN), (6, SHUT), (36, SHUT)).alarms


def test_a_door_that_bounces_or_opens_as_the_relay_drops_is_not_forced():
    assert not play((0, machine.Unlock()), (3.01, SHUT), (3.5, OPEN)).alarms
    assert not play((0, machine.Unlock()), (1, OPEN), (2, OPEN), (9, SHUT), (9.2, OPEN)).alarms


def test_leaving_with_the_button_held_down_is_not_forcing():
    pressed = Switches(exit_pressed=True)
    door = play((0, pressed), (4, pressed), (9, replace(pressed, door_open=True)))
    assert not door.alarms
    assert not door.energised


@pytest.mark.parametrize("stuck_at_start", [False, True])
def test_a_stuck_exit_button_is_a_fault_and_excuses_no_opening(stuck_at_start):
    pressed = Switches(exit_pressed=True)
    door = machine.start(Switches(exit_pressed=stuck_at_start), 0, lockdown=False, tampered=False)
    for now in range(40):
        door = machine.step(door, pressed, now, SETTINGS)
    assert door.alarms == {"fault"}
    opened = machine.step(door, replace(pressed, door_open=True), 40, SETTINGS)
    assert opened.alarms == {"fault", "forced-open"}
    freed = machine.step(door, SHUT, 40, SETTINGS)
    assert not machine.step(freed, SHUT, 40 + machine.RELEASE_SECONDS, SETTINGS).alarms


def test_a_button_that_sticks_with_brief_breaks_is_a_fault_and_still_lets_people_out():
    pressed = Switches(exit_pressed=True)
    chafing = [(at + gap, s) for at in (0, 20, 40, 60) for gap, s in ((0, SHUT), (0.15, pressed))]
    assert play(*chafing).energised
    door = play(*chafing, (65, pressed), (67, replace(pressed, door_open=True)))
    assert door.alarms == {"fault", "forced-open"}


def test_a_button_that_is_pressed_often_is_not_stuck():
    pressed = Switches(exit_pressed=True)
    presses = [(at + gap, s) for at in range(0, 90, 3) for gap, s in ((0, pressed), (1, SHUT))]
    assert not play(*presses).alarms


def test_held_open_counts_from_the_end_of_a_hold():
    propped = [(0, machine.Hold()), (1, OPEN), (100, OPEN), (100, machine.Normal())]
    assert not play(*propped, (129, OPEN)).alarms
    assert play(*propped, (131, OPEN)).alarms == {"held-open"}
