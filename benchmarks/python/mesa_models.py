"""The three agent models on Mesa, by the same rules as those of python/examples.

Each is written for both of Mesa's families of spaces, and the benchmark compares with the faster.
Only the agents are objects: the grass is a NumPy array, which is the quickest way in Mesa too.
"""

import math

import mesa
import numpy as np
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent

MEALS = (5, 13)


class Person(mesa.Agent):
    def __init__(self, model, group):
        super().__init__(model)
        self.group = group
        self.happy = False

    def step(self):
        if self.happy:
            return
        model = self.model
        alike = 0
        for other in model.grid.iter_neighbors(self.pos, moore=True, radius=model.radius):
            alike += other.group == self.group
        if alike >= model.wanted:
            self.happy = True
        else:
            model.grid.move_to_empty(self)


class CellPerson(CellAgent):
    def __init__(self, model, group):
        super().__init__(model)
        self.group = group
        self.happy = False

    def step(self):
        if self.happy:
            return
        model = self.model
        alike = 0
        for other in self.cell.get_neighborhood(radius=model.radius).agents:
            alike += other.group == self.group
        if alike >= model.wanted:
            self.happy = True
        else:
            self.cell = model.grid.select_random_empty_cell()


class Schelling(mesa.Model):
    def __init__(self, seed, side, people, radius, wanted):
        super().__init__(seed=seed)
        self.radius = radius
        self.wanted = wanted
        self.populate(side, self.random.sample(range(side * side), people))

    def populate(self, side, cells):
        self.grid = mesa.space.SingleGrid(side, side, torus=False)
        for number, cell in enumerate(cells):
            self.grid.place_agent(Person(self, number % 2), divmod(cell, side))

    def step(self):
        self.agents.shuffle_do("step")

    def outcome(self):
        return {"happy": np.mean([person.happy for person in self.agents])}


class CellSchelling(Schelling):
    def populate(self, side, cells):
        self.grid = OrthogonalMooreGrid((side, side), capacity=1, random=self.random)
        for number, cell in enumerate(cells):
            CellPerson(self, number % 2).cell = self.grid[divmod(cell, side)]


class Animal(mesa.Agent):
    def __init__(self, model, position, energy, fertility, meal):
        super().__init__(model)
        self.energy = energy
        self.fertility = fertility
        self.meal = meal
        model.grid.place_agent(self, position)

    def walk(self):
        grid = self.model.grid
        grid.move_agent(self, self.random.choice(grid.get_neighborhood(self.pos, moore=True)))
        self.energy -= 1

    def die(self):
        self.model.grid.remove_agent(self)
        self.remove()

    def breed(self):
        if self.random.random() < self.fertility:
            self.energy /= 2
            type(self)(self.model, self.pos, self.energy, self.fertility, self.meal)


class Sheep(Animal):
    def step(self):
        self.walk()
        model = self.model
        if model.grass[self.pos] == 0:
            model.grass[self.pos] = model.regrowth
            self.energy += self.meal
        if self.energy < 1:
            self.die()
        else:
            self.breed()


class Wolf(Animal):
    def step(self):
        self.walk()
        for other in self.model.grid[self.pos]:
            if type(other) is Sheep:
                other.die()
                self.energy += self.meal
                break
        if self.energy < 0:
            self.die()
        else:
            self.breed()


class CellAnimal(CellAgent):
    def __init__(self, model, cell, energy, fertility, meal):
        super().__init__(model)
        self.energy = energy
        self.fertility = fertility
        self.meal = meal
        self.cell = cell

    def walk(self):
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy -= 1

    def breed(self):
        if self.random.random() < self.fertility:
            self.energy /= 2
            type(self)(self.model, self.cell, self.energy, self.fertility, self.meal)


class CellSheep(CellAnimal):
    def step(self):
        self.walk()
        model = self.model
        position = self.cell.coordinate
        if model.grass[position] == 0:
            model.grass[position] = model.regrowth
            self.energy += self.meal
        if self.energy < 1:
            self.remove()
        else:
            self.breed()


class CellWolf(CellAnimal):
    def step(self):
        self.walk()
        for other in self.cell.agents:
            if type(other) is CellSheep:
                other.remove()
                self.energy += self.meal
                break
        if self.energy < 0:
            self.remove()
        else:
            self.breed()


class WolfSheep(mesa.Model):
    species = (Sheep, Wolf)

    def __init__(self, seed, side, counts, fertilities, regrowth):
        super().__init__(seed=seed)
        self.regrowth = regrowth
        self.make_grid(side)
        for kind, count, fertility, meal in zip(
            self.species, counts, fertilities, MEALS, strict=True
        ):
            for _ in range(count):
                place = self.place((self.random.randrange(side), self.random.randrange(side)))
                kind(self, place, float(self.random.randint(1, 2 * meal)), fertility, meal)
        shape = (side, side)
        self.grass = self.rng.integers(1, regrowth + 1, shape) * self.rng.integers(0, 2, shape)

    def make_grid(self, side):
        self.grid = mesa.space.MultiGrid(side, side, torus=False)

    def place(self, position):
        return position

    def step(self):
        for kind in self.species:
            self.agents_by_type[kind].shuffle_do("step")
        self.grass -= self.grass > 0

    def outcome(self):
        sheep, wolves = (len(self.agents_by_type[kind]) for kind in self.species)
        return {"sheep": sheep, "wolves": wolves, "grass": (self.grass == 0).mean()}


class CellWolfSheep(WolfSheep):
    species = (CellSheep, CellWolf)

    def make_grid(self, side):
        self.grid = OrthogonalMooreGrid((side, side), random=self.random)

    def place(self, position):
        return self.grid[position]


class Habits:
    speed = 1.0
    personal_space = 1.0
    cohesion = 0.03
    separation = 0.015
    alignment = 0.05


class Bird(Habits, mesa.Agent):
    """It adds up its neighbours in plain floats, which beats NumPy while they are few."""

    def step(self):
        space = self.model.space
        side = space.width
        half = side / 2
        own_x, own_y = self.pos
        x = y = 0.0
        seen = 0
        for other in space.get_neighbors(self.pos, self.sight):
            if other is not self:
                dx = (other.pos[0] - own_x + half) % side - half
                dy = (other.pos[1] - own_y + half) % side - half
                pull = self.cohesion
                if dx * dx + dy * dy < self.personal_space**2:
                    pull -= self.separation
                x += pull * dx + self.alignment * other.heading[0]
                y += pull * dy + self.alignment * other.heading[1]
                seen += 1
        x = self.heading[0] + x / max(seen, 1)
        y = self.heading[1] + y / max(seen, 1)
        length = math.sqrt(x * x + y * y)
        if length > 0:
            self.heading = x / length, y / length
        x, y = self.heading
        space.move_agent(self, (own_x + x * self.speed, own_y + y * self.speed))


class ArrayBird(Habits, ContinuousSpaceAgent):
    """It adds up its neighbours with NumPy."""

    def step(self):
        others, distances = self.get_neighbors_in_radius(self.sight)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            pulls = self.cohesion - self.separation * (distances < self.personal_space)
            theirs = self.model.headings[[other.number for other in others]].sum(axis=0)
            steered = self.heading + (pulls @ offsets + self.alignment * theirs) / len(others)
            self.heading[:] = steered / math.hypot(*steered)
        self.position = self.position + self.heading * self.speed


class Flocking(mesa.Model):
    def __init__(self, seed, side, birds, sight):
        super().__init__(seed=seed)
        angles = self.rng.uniform(0, 2 * np.pi, birds)
        self.headings = np.column_stack([np.cos(angles), np.sin(angles)])
        self.populate(side, self.rng.uniform(0, side, (birds, 2)))
        self.agents.set("sight", sight)

    def populate(self, side, places):
        self.space = mesa.space.ContinuousSpace(side, side, torus=True)
        for place, heading in zip(places.tolist(), self.headings.tolist(), strict=True):
            bird = Bird(self)
            bird.heading = tuple(heading)
            self.space.place_agent(bird, tuple(place))

    def step(self):
        self.agents.shuffle_do("step")

    def outcome(self):
        return {"order": math.hypot(*np.mean([bird.heading for bird in self.agents], axis=0))}


class ArrayFlocking(Flocking):
    def populate(self, side, places):
        bounds = [[0, side], [0, side]]
        self.space = ContinuousSpace(bounds, torus=True, random=self.random, n_agents=len(places))
        for number, place in enumerate(places):
            bird = ArrayBird(self.space, self)
            bird.number = number
            bird.heading = self.headings[number]
            bird.position = place


MODELS = {
    "schelling": {"mesa/grid": Schelling, "mesa/cells": CellSchelling},
    "wolf_sheep": {"mesa/grid": WolfSheep, "mesa/cells": CellWolfSheep},
    "flocking": {"mesa/floats": Flocking, "mesa/arrays": ArrayFlocking},
}
