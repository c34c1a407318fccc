<mujoco>
  <option timestep="0.02"/>
  <worldbody>
    <camera pos="0 -1.8 0" xyaxes="1 0 0 0 0 1"/>
    <light pos="0 -1 2" dir="0 1 -2"/>
    <body>
      <joint name="hinge" axis="0 1 0" damping="0.05"/>
      <geom type="capsule" fromto="0 0 0 0 0 0.5" size="0.04" mass="0.2" rgba="0.2 0.5 0.9 1"/>
      <geom type="sphere" pos="0 0 0.5" size="0.1" mass="0.8" rgba="0.9 0.3 0.3 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hinge" ctrlrange="-2.5 2.5"/>
  </actuator>
</mujoco>
